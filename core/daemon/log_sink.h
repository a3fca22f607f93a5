/*
 * Writes the log to standard error, at the level and in the format that the settings give. Loop
 * thread. For systemd's journal, each line starts with a priority, and text lines omit the time.
 */
#pragma once

#include "config/settings.h"

struct log_sink {
	struct log log;
	enum log_format format;
	bool to_journal;
};

/* Call at start-up, and again whenever the settings change. */
void log_sink_configure(struct log_sink *sink, const struct settings *settings);
