#include "daemon/memory_cap.h"

#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "os/file.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* A file that is missing, or says "max", sets no limit. */
static uint64_t read_limit(const char *root, struct slice group, const char *name)
{
	struct buffer path = {0};
	struct buffer text = {0};
	struct status unused;
	uint64_t bytes;

	buffer_printf(&path, "%s%.*s/%s", root, SLICE_ARGS(group), name);
	if (!file_read(buffer_string(&path), KIB, &text, &unused) ||
	    !slice_to_u64(slice_trim(buffer_slice(&text)), &bytes))
		bytes = UINT64_MAX;
	buffer_free(&path);
	buffer_free(&text);
	return bytes;
}

/* Checks the group and each ancestor, root included: a container may mount its own group there. */
static uint64_t lowest_limit(const char *root, struct slice group, const char *name)
{
	uint64_t bytes = read_limit(root, group, name);

	for (const char *slash; (slash = memrchr(group.data, '/', group.length));) {
		group.length = (size_t)(slash - group.data);

		uint64_t above = read_limit(root, group, name);

		bytes = MIN(bytes, above);
	}
	return bytes;
}

/* A line of /proc/self/cgroup is "NUMBER:CONTROLLERS:PATH". For cgroup v2, CONTROLLERS is empty. */
static uint64_t limit_of_hierarchy(struct slice line)
{
	struct slice number;
	struct slice controllers;
	struct slice group;

	if (!slice_cut(line, ':', &number, &line) || !slice_cut(line, ':', &controllers, &group))
		return UINT64_MAX;
	if (!controllers.length)
		return lowest_limit(CGROUP_ROOT, group, "memory.max");
	for (struct slice controller; slice_next_part(&controllers, ',', &controller);)
		if (slice_is(controller, "memory"))
			return lowest_limit(CGROUP_ROOT "/memory", group, "memory.limit_in_bytes");
	return UINT64_MAX;
}

uint64_t memory_cap_bytes(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	struct buffer text = {0};
	struct status unused;

	file_read("/proc/self/cgroup", MIB, &text, &unused);

	struct slice lines = buffer_slice(&text);

	for (struct slice line; slice_next_part(&lines, '\n', &line);) {
		uint64_t limit = limit_of_hierarchy(line);

		bytes = MIN(bytes, limit);
	}
	buffer_free(&text);
	return bytes;
}
