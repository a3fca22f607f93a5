/* penstock store: check, backup and restore. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/local_socket.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "daemon/data_directory.h"
#include "daemon/invocation.h"
#include "sqlite/offline.h"

typedef bool offline_work(const struct arguments *arguments, const char *directory,
			  struct status *status);

static enum exit_status work_offline(const struct arguments *arguments, offline_work *work,
				     bool needs_store)
{
	struct invocation invocation;
	enum exit_status result = invocation_read(&invocation, arguments);
	const char *directory = buffer_string(&invocation.directory);
	struct status status;
	int lock_fd = -1;

	umask(077);
	if (!result && needs_store && !sqlite_store_exists(directory))
		status_set(&status, STATUS_NOT_FOUND,
			   "There is no store in %s that this user may read; name the data "
			   "directory with --data, or use sudo.",
			   directory);
	else if (!result)
		lock_fd = data_directory_lock(directory, &status);
	if (!result && (lock_fd < 0 || !work(arguments, directory, &status)))
		result = cli_complain(EXIT_REFUSED, status.detail);
	if (lock_fd >= 0)
		close(lock_fd);
	invocation_free(&invocation);
	return result;
}

/* Frees the report's faults. */
static bool print_report(struct store_report *report, bool sound)
{
	struct slice faults = buffer_slice(&report->faults);
	struct buffer shown = {0};

	for (struct slice line; text_next_line(&faults, &line); shown.length = 0) {
		text_add_printable(&shown, line);
		puts(buffer_string(&shown));
	}
	if (sound && report->taken_ms)
		printf("The backup of %s is sound. ", timestamp_format(report->taken_ms).text);
	else if (sound)
		printf("The store is sound. ");
	if (sound)
		printf("Waiting messages: %" PRIu64 ".\n", report->messages);
	buffer_free(&shown);
	buffer_free(&report->faults);
	return sound;
}

static bool check_store(const struct arguments *arguments, const char *directory,
			struct status *status)
{
	struct store_report report = {0};

	(void)arguments;
	return print_report(&report, sqlite_check_store(directory, &report, status));
}

static bool salvage(const struct arguments *arguments, const char *directory, struct status *status)
{
	const char *target = arguments_text(arguments, OPTION_SALVAGE);
	struct store_report report = {0};

	if (sqlite_store_exists(target))
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s has a store; give a new directory.", target);

	int lock_fd = data_directory_lock(target, status);

	if (lock_fd < 0)
		return false;
	if (!check_store(arguments, directory, status))
		cli_complain(EXIT_REFUSED, status->detail);

	bool saved = sqlite_salvage(directory, target, &report, status);

	if (saved)
		printf("Messages saved: %" PRIu64 ". Start the broker with --data %s, and it waits "
		       "for \"penstock broker resume\".\n",
		       report.messages, target);
	close(lock_fd);
	return saved;
}

static enum exit_status run_check(const struct arguments *arguments)
{
	struct store_report report = {0};
	struct status status;

	if (arguments->operands.count && arguments_has(arguments, OPTION_SALVAGE))
		return cli_misuse(arguments, "--salvage is for a data directory; copy the backup "
					     "into one, as penstock.db.");
	if (!arguments->operands.count)
		return work_offline(
			arguments, arguments_has(arguments, OPTION_SALVAGE) ? salvage : check_store,
			true);
	return print_report(&report,
			    sqlite_check_backup(arguments->operands.items[0], &report, &status))
		       ? EXIT_DONE
		       : cli_complain(EXIT_REFUSED, status.detail);
}

static bool back_up(const struct arguments *arguments, const char *directory, struct status *status)
{
	return sqlite_back_up(directory, arguments->operands.items[0], status);
}

static bool finds_a_broker(const struct arguments *arguments)
{
	const char *directory = arguments_text(arguments, OPTION_DATA);
	struct status unused;

	if (arguments_has(arguments, OPTION_URL) ||
	    (!directory && slice_of(getenv("PENSTOCK_URL")).length))
		return true;

	int fd = directory ? local_socket_connect(directory, &unused) : local_socket_find(&unused);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* It replaces only a backup, so that a slip of the hand cannot cost the store or any other file. */
static bool may_write(const char *path, struct status *status)
{
	return access(path, F_OK) || sqlite_is_backup(path) ||
	       status_fail(status, STATUS_INVALID,
			   "%s exists, and is not a backup; give the name of a new file.", path);
}

static enum exit_status run_backup(const struct arguments *arguments)
{
	const char *path = arguments->operands.items[0];
	struct rest rest = {.arguments = arguments};
	struct status status;

	if (!may_write(path, &status))
		return cli_complain(EXIT_REFUSED, status.detail);
	if (!finds_a_broker(arguments))
		return work_offline(arguments, back_up, true);
	rest_path(&rest, "backup");
	rest_option_parameters(&rest, WITH(OPTION_REASON));
	download_to(&rest, path);
	return rest_drop(&rest);
}

static bool restore(const struct arguments *arguments, const char *directory, struct status *status)
{
	struct store_report report = {0};
	struct buffer kept = {0};

	if (sqlite_store_exists(directory) && !arguments_has(arguments, OPTION_FORCE))
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s has a store; add --force, which moves it to a folder there, "
				   "or choose another directory with --data.",
				   directory);

	bool restored =
		print_report(&report, sqlite_restore(directory, arguments->operands.items[0],
						     &report, &kept, status));

	if (kept.length)
		printf("The store that was there is now in %s.\n", buffer_string(&kept));
	if (restored)
		puts("Restored. The broker will start paused, since messages that were consumed "
		     "after the backup will be delivered again.\n"
		     "Look at \"penstock transaction list\", and then run \"penstock broker "
		     "resume\".");
	buffer_free(&kept);
	return restored;
}

static enum exit_status run_restore(const struct arguments *arguments)
{
	return work_offline(arguments, restore, false);
}

const struct command store_commands[] = {
	{"store", "backup", "FILE", SETTINGS_OPTIONS | WITH(OPTION_URL) | WITH(OPTION_REASON),
	 run_backup, "Write a consistent copy, whether the broker runs or not."},
	{"store", "check", "[BACKUP]", SETTINGS_OPTIONS | WITH(OPTION_SALVAGE), run_check,
	 "Read all of a stopped broker's store, or of a backup."},
	{"store", "restore", "BACKUP", SETTINGS_OPTIONS | WITH(OPTION_FORCE), run_restore,
	 "Make it the store of a stopped broker."},
	{0},
};
