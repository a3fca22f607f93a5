#include "daemon/offline_command.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "daemon/data_directory.h"
#include "format/timestamp.h"

static bool run_locked(struct offline_command *command, offline_work *work, bool needs_store,
		       struct status *status)
{
	struct depot *depot = &command->depot;

	if (!depot_init(depot, command->settings->store_url, command->directory, status))
		return false;
	if (needs_store && !depot->is_postgres &&
	    !(depot_open(depot, DEPOT_LOOK, 0, status) && depot_require(depot, status)))
		return false;

	int lock_fd = data_directory_lock(command->directory, status);
	bool done = lock_fd >= 0 && work(command, status);

	if (lock_fd >= 0)
		close(lock_fd);
	return done;
}

enum exit_status offline_command_run(const struct arguments *arguments, offline_work *work,
				     bool needs_store)
{
	struct local_config config;
	enum exit_status result = local_config_read(&config, arguments);
	struct offline_command command = {arguments, &config.settings,
					  buffer_string(&config.directory),
					  .progress.label = "rows"};
	struct status status;

	umask(077);
	if (!result && !run_locked(&command, work, needs_store, &status))
		result = cli_complain(EXIT_REFUSED, status.detail);
	depot_close(&command.depot);
	local_config_free(&config);
	return result;
}

bool offline_open(const struct offline_command *command, struct depot *depot,
		  enum depot_access access, struct status *status)
{
	return depot_open(depot, access, command->settings->cluster_lease_ms, status);
}

/* The count starts again once they are all copied. */
static void show_progress(void *context, uint64_t rows)
{
	static const char *const labels[] = {"rows copied", "rows verified"};
	struct offline_command *command = context;

	if (rows == 1)
		command->progress.label = labels[command->progress.label == labels[0]];
	progress_show(&command->progress, rows, 0);
}

bool offline_replace(struct offline_command *command, struct depot *depot,
		     struct shipment *shipment, struct status *status)
{
	shipment->progress = show_progress;
	shipment->context = command;

	bool replaced = depot_replace(depot, shipment, status);

	progress_end(&command->progress);
	offline_print_faults(&shipment->report);
	offline_print_kept(&shipment->kept);
	return replaced;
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

void offline_print_faults(struct store_report *report)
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

	offline_print_faults(report);
	if (sound && report->taken_ms)
		printf("The backup of %s is sound. ", timestamp_format(report->taken_ms).text);
	else if (sound)
		printf("The store is sound. ");
	if (usable)
		printf("Waiting messages: %" PRIu64 ".\n", report->messages);
	return usable;
}

void offline_print_kept(struct buffer *kept)
{
	if (kept->length)
		printf("The store that was there is now in %s.\n", buffer_string(kept));
	buffer_free(kept);
}
