#include "store/offline/transfer.h"

static struct row_check check_with_progress(const struct store_transfer *transfer,
					    struct store_report *report, struct row_sink *next)
{
	struct row_check check = row_check_of(report, next);

	check.progress = transfer->progress;
	check.context = transfer->context;
	return check;
}

static bool read_checked(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct store_transfer *transfer =
		CONTAINER_OF(source, struct store_transfer, checked_source);

	transfer->source_check = check_with_progress(transfer, &transfer->report, sink);
	return row_check_run(&transfer->source_check, transfer->source, status) &&
	       report_is_clean(&transfer->report, transfer->source_label, status);
}

struct row_source *transfer_checked_source(struct store_transfer *transfer)
{
	transfer->checked_source.read = read_checked;
	return &transfer->checked_source;
}

bool transfer_verify(const struct store_transfer *transfer, struct row_source *copy,
		     const char *copy_label, struct status *status)
{
	struct store_report report = {0};
	struct row_check check = check_with_progress(transfer, &report, NULL);
	bool same = row_check_run(&check, copy, status) &&
		    ((!report.fault_count && row_check_equal(&check, &transfer->source_check)) ||
		     status_fail(status, STATUS_DAMAGED,
				 "What was read back from %s differs from what was written, so "
				 "nothing was changed; check its disk, and try again.",
				 copy_label));

	report_free(&report);
	return same;
}
