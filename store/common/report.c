#include "store/common/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "broker/ports/store_port.h"

void report_free(struct store_report *report)
{
	buffer_free(&report->faults);
	array_free(&report->leaks);
}

void report_fault(struct store_report *report, const char *format, ...)
{
	char line[STATUS_DETAIL_BYTES];
	va_list arguments;

	if (report->fault_count++ >= NAMED_FAULTS)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	buffer_printf(&report->faults, "%s\n", line);
}

bool report_is_clean(const struct store_report *report, const char *name, struct status *status)
{
	return !report->fault_count ||
	       status_fail(status, STATUS_DAMAGED, "%s has %" PRIu64 " fault%s; " DAMAGE_REMEDY ".",
			   name, report->fault_count, report->fault_count == 1 ? "" : "s");
}
