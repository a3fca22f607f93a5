/*
 * Reads and writes the syntax of settings files. Any thread that may block, but only one at a time,
 * since inih's options are global. inih is given one line at a time, which keeps track of line
 * numbers and allows for any line ending.
 */

#include <ctype.h>
#include <ini.h>

#include "base/limits.h"
#include "base/text.h"
#include "config/settings.h"
#include "os/file.h"

enum {
	FILE_BYTES = MIB,
	LINE_BYTES = 4096,
};

struct parse {
	struct settings *settings;
	enum setting_source source;
	struct slice rest;
	unsigned line;
	struct slice comment; /* of the current line, from its # or ; on */
	unsigned *line_of_setting;
	struct status *status;
	bool failed;
};

/*
 * Returns the offset of the line's comment, or the line's length. A comment begins at a # or ; that
 * starts the line or follows a space, outside quotes. A quote opens only at the start of a value or
 * of an item in a list.
 */
static size_t find_comment(struct slice line)
{
	bool may_quote = false;

	for (size_t i = 0; i < line.length; i++) {
		char byte = line.data[i];
		size_t quoted = may_quote ? quoted_length(slice_skip(line, i)) : 0;

		if ((byte == '#' || byte == ';') && (!i || isspace((uint8_t)line.data[i - 1])))
			return i;
		if (quoted)
			i += quoted - 1;
		if (!isspace((uint8_t)byte))
			may_quote = slice_has(SLICE("=:,;"), byte);
	}
	return line.length;
}

static bool check_line(struct slice line, int max_bytes, struct status *status)
{
	if (line.length > (size_t)max_bytes || slice_has(line, '\0'))
		return status_fail(
			status, STATUS_INVALID,
			"This line is not text of at most %d bytes; is this the right file?",
			max_bytes);
	/* Text pasted from a web page has these, and they would become part of a key or value. */
	return !slice_contains(line, SLICE("\u00a0")) ||
	       status_fail(
		       status, STATUS_INVALID,
		       "This line has a no-break space (U+00A0); replace it with a plain space.");
}

/*
 * inih's reader. Lines are trimmed, or inih would take an indented one for a continuation of the
 * previous value.
 */
static char *next_line(char *out, int room, void *context)
{
	struct parse *parse = context;
	struct slice line;

	if (parse->failed || !text_next_line(&parse->rest, &line))
		return NULL;
	line = slice_trim(line);
	parse->line++;
	parse->comment = slice_skip(line, find_comment(line));
	line.length -= parse->comment.length;
	parse->failed = !check_line(line, room - 2, parse->status);
	if (parse->failed)
		return NULL;
	*slice_copy(out, line) = '\0';
	return out;
}

static const struct setting *find(struct slice section, const char *name, struct status *status)
{
	struct buffer key = {0};

	/* A key with a dot ignores the [section], so a user can append one to any file. */
	if (section.length && !slice_has(slice_of(name), '.'))
		buffer_printf(&key, "%.*s.", SLICE_ARGS(section));
	buffer_add_string(&key, name);

	const struct setting *setting = setting_find(buffer_slice(&key), status);

	buffer_free(&key);
	return setting;
}

/*
 * Whether the comment could be the rest of a value that controls access, which must not be cut
 * short silently. A group's name can hold any text. In the other login settings, a # or ; with a
 * space after it is taken to start a comment.
 */
static bool is_ambiguous(const struct setting *setting, struct slice value, struct slice comment)
{
	bool is_spaced = comment.length < 2 || isspace((uint8_t)comment.data[1]);
	struct slice key = slice_of(setting->key);

	if (!comment.length || (value.length && quoted_length(value) == value.length))
		return false;
	if (setting->type == SETTING_GROUPS)
		return value.length || !is_spaced;
	return setting->type == SETTING_TEXT && !is_spaced &&
	       (slice_fits(key, SLICE("ldap.*")) || slice_fits(key, SLICE("pam.*")) ||
		slice_fits(key, SLICE("tls.client_*")));
}

static bool assign(struct parse *parse, const char *section, const char *name, const char *value)
{
	const struct setting *setting = find(slice_trim(slice_of(section)), name, parse->status);

	if (!setting)
		return false;
	unsigned *earlier = &parse->line_of_setting[setting - setting_table];

	if (*earlier)
		return status_fail(parse->status, STATUS_INVALID,
				   "%s is set on line %u as well; keep one of the two.",
				   setting->key, *earlier);
	*earlier = parse->line;
	if (is_ambiguous(setting, slice_of(value), parse->comment))
		return status_fail(
			parse->status, STATUS_INVALID,
			"\"%.*s\" could be a comment or a part of %s; put the whole value "
			"in quotes, or the comment on a line of its own.",
			SLICE_ARGS(text_excerpt(parse->comment)), setting->key);
	setting_note_source(setting, parse->settings, parse->source);
	return setting_set(setting, parse->settings, slice_of(value), parse->status);
}

static int on_setting(void *context, const char *section, const char *name, const char *value)
{
	struct parse *parse = context;

	parse->failed = !assign(parse, section, name, value);
	return !parse->failed;
}

static bool parse_text(struct parse *parse, const char *path)
{
	/* Debian's inih takes its options from these variables. */
	ini_max_line = LINE_BYTES;
	ini_allow_inline_comments = false; /* inih would cut inside quotes too */
	ini_stop_on_first_error = true;

	int bad_line = ini_parse_stream(next_line, parse, on_setting, parse);

	if (bad_line && !parse->failed)
		status_set(parse->status, STATUS_INVALID,
			   "Expected \"key = value\" or \"[section]\".");
	if (!bad_line && !parse->failed)
		return true;
	status_prefix(parse->status, "%s, line %u: ", path, parse->line);
	return false;
}

bool settings_read_file(struct settings *settings, const char *path, enum setting_source source,
			struct status *status)
{
	struct buffer text = {0};
	bool read = file_read_text(path, FILE_BYTES, &text, status);

	if (read) {
		struct parse parse = {
			.settings = settings,
			.source = source,
			.rest = buffer_slice(&text),
			.line_of_setting = memory_zeroed(setting_count, sizeof(unsigned)),
			.status = status,
		};

		read = parse_text(&parse, path);
		free(parse.line_of_setting);
	}
	buffer_free(&text);
	return read;
}

void setting_add_line(const struct setting *setting, const struct settings *settings,
		      struct buffer *out)
{
	struct buffer line = {0};

	buffer_printf(&line, "%s = ", setting->key);

	size_t start = line.length;

	setting_add_value(setting, settings, &line);

	struct slice value = slice_skip(buffer_slice(&line), start);
	const char *quote = slice_has(value, '"') ? "'" : "\"";

	if (find_comment(buffer_slice(&line)) == line.length)
		quote = "";
	buffer_printf(out, "%s = %s%.*s%s\n", setting->key, quote, SLICE_ARGS(value), quote);
	buffer_free(&line);
}
