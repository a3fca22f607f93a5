/*
 * Stored settings, which override configured ones, and the file in which a node keeps its own. Any
 * thread that may block. That file is replaced only by one that reads back as the same values.
 */
#include <unistd.h>

#include "config/settings.h"
#include "os/file.h"

#define HEADING                                                                                    \
	"# Written by the console and \"penstock config set\". These win over the configuration\n" \
	"# file. Edit this file only while the broker is stopped.\n"

static bool belongs_in_file(const struct setting *setting)
{
	return setting_can_be_stored(setting) && !setting_is_shared(setting);
}

bool settings_read_own(struct settings *stored, const char *directory, struct status *status)
{
	struct path path = path_in(directory, STORED_SETTINGS_FILE);

	settings_init(stored);
	if (access(path.text, F_OK) == 0 &&
	    !settings_read_file(stored, path.text, FROM_STORED, status))
		return false;
	each_setting(setting)
		if (setting_source(setting, stored) == FROM_STORED && !belongs_in_file(setting))
			return status_fail(
				status, STATUS_INVALID,
				"%s cannot be set in %s; move it to the configuration file.",
				setting->key, path.text);
	return true;
}

/* Checks the file just written. Its syntax has no escapes, so some values cannot be stored. */
static bool reads_back(const struct settings *stored, const char *path, struct status *status)
{
	struct settings read;

	settings_init(&read);

	bool same = settings_read_file(&read, path, FROM_STORED, status);

	each_setting(setting)
		if (belongs_in_file(setting) && setting_differs(setting, stored, &read))
			same = false;
	settings_free(&read);
	return same ||
	       status_fail(status, STATUS_INVALID,
			   "A value is too long to be stored, or has a line break or quotes "
			   "that a configuration file cannot hold; choose another.");
}

bool settings_write_own(const struct settings *stored, const char *directory, struct status *status)
{
	struct path path = path_in(directory, STORED_SETTINGS_FILE);
	struct buffer text = {0};
	struct new_file file;

	if (!file_begin(&file, path.text, status))
		return false;
	buffer_add_string(&text, HEADING);
	each_setting(setting)
		if (setting_source(setting, stored) == FROM_STORED && belongs_in_file(setting))
			setting_add_line(setting, stored, &text);

	bool whole = (file_write_all(file.fd, buffer_slice(&text)) ||
		      file_fail("write", path.text, status)) &&
		     reads_back(stored, buffer_string(&file.draft), status);

	buffer_free(&text);
	return file_end(&file, whole, status);
}

void settings_overlay(struct settings *settings, const struct settings *stored)
{
	each_setting(setting)
		if (setting_source(setting, stored) == FROM_STORED)
			setting_copy(setting, settings, stored);
}

bool setting_is_overridden(const struct setting *setting, const struct settings *configured,
			   const struct settings *effective)
{
	return setting_source(setting, configured) != FROM_DEFAULT &&
	       setting_differs(setting, configured, effective);
}

void settings_warn_of_overrides(const struct settings *configured, const struct settings *effective,
				struct log *log)
{
	each_setting(setting) {
		if (!setting_is_overridden(setting, configured, effective))
			continue;
		if (setting_is_shared(setting) && settings_use_cluster(configured))
			log_event(log, LOG_WARNING,
				  "This node's value of %s is not used, since the cluster has its "
				  "own; change that with \"penstock config set\".",
				  setting->key);
		else
			log_event(
				log, LOG_WARNING,
				"The configured value of %s is not used, since another is stored; "
				"to use it, run \"penstock config reset %s\".",
				setting->key, setting->key);
	}
}
