#include "daemon/log_sink.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/timestamp.h"
#include "os/clock.h"

/* JOURNAL_STREAM is inherited even when output is redirected, so compare device and inode. */
static bool is_journal(void)
{
	char stream[sizeof("18446744073709551615:18446744073709551615")];
	struct stat about;

	if (fstat(STDERR_FILENO, &about))
		return false;
	snprintf(stream, sizeof(stream), "%ju:%ju", (uintmax_t)about.st_dev,
		 (uintmax_t)about.st_ino);
	return slice_is(slice_of(getenv("JOURNAL_STREAM")), stream);
}

static void write_line(struct log *log, enum log_level level, struct slice sentence)
{
	static const char *const priorities[] = {[LOG_ERROR] = "<3>",
						 [LOG_WARNING] = "<4>",
						 [LOG_INFO] = "<6>",
						 [LOG_DEBUG] = "<7>"};
	const struct log_sink *sink = CONTAINER_OF(log, struct log_sink, log);
	struct timestamp now = timestamp_format(clock_wall_ms());
	struct buffer line = {0};

	if (sink->to_journal)
		buffer_add_string(&line, priorities[level]);
	if (sink->format == LOG_AS_JSON) {
		buffer_printf(&line, "{\"time\":\"%s\",\"level\":\"%s\",\"message\":", now.text,
			      log_level_names[level]);
		text_add_json(&line, sentence);
		buffer_add_byte(&line, '}');
	} else {
		if (!sink->to_journal)
			buffer_printf(&line, "%s %s: ", now.text, log_level_names[level]);
		buffer_add(&line, sentence);
	}
	fprintf(stderr, "%s\n", buffer_string(&line));
	buffer_free(&line);
}

void log_sink_configure(struct log_sink *sink, const struct settings *settings)
{
	*sink = (struct log_sink){.log = {(enum log_level)settings->log_level, write_line},
				  .format = (enum log_format)settings->log_format,
				  .to_journal = is_journal()};
}
