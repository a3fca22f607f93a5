#include "os/process.h"

#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"

uint64_t process_resident_bytes(void)
{
	struct buffer text = {0};
	struct status unused;
	struct slice size;
	struct slice resident;
	uint64_t pages;

	file_read("/proc/self/statm", KIB, &text, &unused);

	struct slice rest = buffer_slice(&text);
	bool is_known = slice_cut(rest, ' ', &size, &rest) &&
			slice_cut(rest, ' ', &resident, &rest) && slice_to_u64(resident, &pages);

	buffer_free(&text);
	return is_known ? pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
