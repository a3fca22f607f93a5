/*
 * Writes the log to standard error, as the settings say. Loop thread.
 * If that is the journal, each line carries its priority, and the time is left to the journal.
 */
#pragma once

#include "config/settings.h"

struct log_sink {
	struct log log;
	enum log_format format;
	bool to_journal;
};

/* Also for when they have changed. */
void log_sink_configure(struct log_sink *sink, const struct settings *settings);
