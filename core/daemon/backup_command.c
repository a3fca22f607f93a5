#include "daemon/backup_command.h"

#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "daemon/offline_command.h"
#include "os/local_socket.h"
#include "store/sqlite/offline.h"

static bool is_broker_running(const struct arguments *arguments)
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

/* Only a backup may be overwritten, so that a typo cannot destroy the store or another file. */
static bool may_write(const char *path, struct status *status)
{
	if (strcmp(path, "-") == 0)
		return status_fail(status, STATUS_INVALID,
				   "A backup needs a regular file, not standard output; give the "
				   "name of a new file.");
	if (output_is_special(path))
		return status_fail(status, STATUS_INVALID,
				   "%s is not a backup, but a directory, FIFO, socket or device; "
				   "give the name of a new file.",
				   path);
	return access(path, F_OK) || sqlite_is_backup(path) ||
	       status_fail(status, STATUS_INVALID,
			   "%s exists, and is not a backup; give the name of a new file.", path);
}

/* Prints why the draft is unusable, if it is. */
static bool check_draft(struct new_file *file)
{
	struct store_report report = {0};
	struct status failure;

	if (sqlite_check_backup(buffer_string(&file->draft), "the new backup", &report, &failure)) {
		report_free(&report);
		return true;
	}
	if (!report.fault_count)
		cli_complain(EXIT_REFUSED, failure.detail);
	return offline_print_report(&report, false);
}

/*
 * Checks the draft, and ends the file. A damaged copy is kept if it replaces nothing, since that is
 * how a PostgreSQL store is salvaged, but the result is false all the same.
 */
static bool check_and_keep(struct new_file *file, struct status *status)
{
	if (check_draft(file))
		return file_end(file, true, status);
	if (access(file->path, F_OK) == 0) {
		file_end(file, false, status);
		return status_fail(status, STATUS_DAMAGED,
				   "The new backup fails its check, so %s is unchanged; stop the "
				   "broker, and run \"penstock store check\". To keep a damaged "
				   "copy, give the name of a new file.",
				   file->path);
	}
	return file_end(file, true, status) &&
	       status_fail(status, STATUS_DAMAGED,
			   "%s was written, but fails its check and cannot be restored; stop the "
			   "broker, and run \"penstock store check\".",
			   file->path);
}

/* `file` borrows `target`. */
static bool begin(struct new_file *file, struct path *target, const struct arguments *arguments,
		  struct status *status)
{
	return output_follow_links(arguments->operands.items[0], target, status) &&
	       file_begin(file, target->text, status);
}

static bool copy_store(struct offline_command *command, struct status *status)
{
	struct new_file file;
	struct path target;

	if (!begin(&file, &target, command->arguments, status))
		return false;
	if (!command->store->driver->back_up(command->store, &file, status))
		return file_end(&file, false, status);
	return check_and_keep(&file, status);
}

static enum exit_status download(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments,
			    .media_type = "application/vnd.sqlite3",
			    .may_take_long = true};
	struct new_file file;
	struct status status;
	struct path target;

	if (!begin(&file, &target, arguments, &status))
		return cli_complain(EXIT_REFUSED, status.detail);
	rest_path(&rest, "backup");
	rest_option_parameters(&rest, OPTIONS(OPTION_REASON));
	output_download_to_fd(&rest, file.fd, file.path);
	if (rest.status)
		file_end(&file, false, &status);
	else if (!check_and_keep(&file, &status))
		rest.status = cli_complain(EXIT_REFUSED, status.detail);
	return rest_drop(&rest);
}

enum exit_status backup_command_run(const struct arguments *arguments)
{
	struct status status;

	if (!may_write(arguments->operands.items[0], &status))
		return cli_complain(EXIT_REFUSED, status.detail);
	return is_broker_running(arguments)
		       ? download(arguments)
		       : offline_command_run(arguments, copy_store, NEEDS_CURRENT_STORE);
}
