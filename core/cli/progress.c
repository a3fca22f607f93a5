#include "cli/progress.h"

#include "base/memory.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
	REDRAW_MS = 100,
	BAR_COLUMNS = 30,
};

bool progress_is_wanted(void)
{
	return isatty(STDERR_FILENO);
}

void progress_show(struct progress *progress, uint64_t done, uint64_t total)
{
	static const char bar[BAR_COLUMNS + 1] = "##############################";

	if (clock_steady_ms() - progress->shown_ms < REDRAW_MS || !progress_is_wanted())
		return;
	progress->shown_ms = clock_steady_ms();
	if (total)
		fprintf(stderr, "\r[%-*.*s] %3d%% ", BAR_COLUMNS,
			(int)(MIN(done, total) * BAR_COLUMNS / total), bar,
			(int)(MIN(done, total) * 100 / total));
	fprintf(stderr, "%s%" PRIu64 " %s\033[K", total ? "" : "\r", done, progress->label);
}

void progress_end(struct progress *progress)
{
	if (progress->shown_ms)
		fputs("\r\033[K", stderr);
	progress->shown_ms = 0;
}
