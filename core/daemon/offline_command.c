#include "daemon/offline_command.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "daemon/data_directory.h"
#include "format/timestamp.h"

static bool meets_need(const struct offline_store *store, enum offline_need need,
		       struct status *status)
{
	const struct store_driver *driver = store->driver;

	if (need >= NEEDS_STORE && driver->require_files && !driver->require_files(store, status))
		return false;
	return need < NEEDS_CURRENT_STORE || !driver->require_current ||
	       driver->require_current(store, status);
}

static bool run_locked(struct offline_command *command, offline_work *work, enum offline_need need,
		       struct status *status)
{
	struct offline_store *store =
		offline_store_create(command->settings->store_url, command->directory,
				     command->settings->cluster_lease_ms, status);

	command->store = store;
	if (!store || !meets_need(store, need, status))
		return false;

	int lock_fd = data_directory_lock(command->directory, status);
	bool done = lock_fd >= 0 && work(command, status);

	if (lock_fd >= 0)
		close(lock_fd);
	return done;
}

enum exit_status offline_command_run(const struct arguments *arguments, offline_work *work,
				     enum offline_need need)
{
	struct local_config config;
	enum exit_status result = local_config_read(&config, arguments);
	struct offline_command command = {.arguments = arguments,
					  .settings = &config.settings,
					  .directory = buffer_string(&config.directory),
					  .progress.label = "rows"};
	struct status status;

	umask(077);
	if (!result && !run_locked(&command, work, need, &status))
		result = cli_complain(EXIT_REFUSED, status.detail);
	offline_store_free(command.store);
	local_config_free(&config);
	return result;
}

/* The count restarts at 1 when copying ends and verifying begins. */
static void show_progress(void *context, uint64_t rows)
{
	static const char *const labels[] = {"rows copied", "rows verified"};
	struct offline_command *command = context;

	if (rows == 1)
		command->progress.label = labels[command->progress.label == labels[0]];
	progress_show(&command->progress, rows, 0);
}

struct store_transfer offline_begin_transfer(struct offline_command *command)
{
	return (struct store_transfer){.progress = show_progress, .context = command};
}

static void print_leaks(const struct store_report *report)
{
	uint64_t bytes = 0;

	array_each(leak, &report->leaks) {
		bytes += leak->bytes;
		if (leak < report->leaks.items + NAMED_FAULTS)
			printf("Message %" PRIu64 " has more references (%" PRId64
			       ") than entries (%" PRId64 ").\n",
			       leak->id, leak->durable, leak->entries);
	}
	if (report->leaks.count)
		printf("Messages that would never be deleted: %zu, of %" PRIu64 " bytes in all.\n",
		       report->leaks.count, bytes);
}

static void print_faults(struct store_report *report)
{
	struct slice faults = buffer_slice(&report->faults);
	struct buffer shown = {0};

	for (struct slice line; text_next_line(&faults, &line); shown.length = 0) {
		text_add_printable(&shown, line);
		puts(buffer_string(&shown));
	}
	buffer_free(&shown);
	print_leaks(report);
	report_free(report);
}

bool offline_print_report(struct store_report *report, bool usable)
{
	bool sound = usable && !report->leaks.count;

	print_faults(report);
	if (sound && report->taken_ms)
		printf("The backup of %s is sound. ", timestamp_format(report->taken_ms).text);
	else if (sound)
		printf("The store is sound. ");
	if (usable)
		printf("Waiting messages: %" PRIu64 ".\n", report->messages);
	return usable;
}

void offline_print_moved_to(struct buffer *moved_to)
{
	if (moved_to->length)
		printf("The store that was there is now in %s.\n", buffer_string(moved_to));
	buffer_free(moved_to);
}

void offline_end_transfer(struct offline_command *command, struct store_transfer *transfer)
{
	progress_end(&command->progress);
	print_faults(&transfer->report);
	offline_print_moved_to(&transfer->moved_to);
}
