#include "os/process.h"

#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"

uint64_t process_resident_bytes(void)
{
	struct buffer text = {0};
	struct status unused;
	struct slice field;
	uint64_t pages;

	file_read("/proc/self/statm", KIB, &text, &unused);

	struct slice rest = buffer_slice(&text);
	bool is_known = slice_cut(rest, ' ', &field, &rest) &&
			slice_cut(rest, ' ', &field, &rest) && slice_to_u64(field, &pages);

	buffer_free(&text);
	return is_known ? pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
