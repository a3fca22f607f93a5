/* Error statuses and their sentences. Any thread. Each thread has its own last sentence. */
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/version.h"
#include "client/client.h"

static _Thread_local char sentence[STATUS_DETAIL_BYTES];

const char *penstock_error(void)
{
	return sentence;
}

const char *penstock_version(void)
{
	return PENSTOCK_VERSION;
}

penstock_status client_fail(penstock_status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sentence, sizeof(sentence), format, arguments);
	va_end(arguments);
	return status;
}

penstock_status client_report(const struct client_error *outcome)
{
	return outcome->status ? client_fail(outcome->status, "%s", outcome->sentence)
			       : PENSTOCK_OK;
}

void client_error_set(struct client_error *outcome, penstock_status status, const char *format, ...)
{
	va_list arguments;

	outcome->status = status;
	outcome->xa_code = 0;
	va_start(arguments, format);
	vsnprintf(outcome->sentence, sizeof(outcome->sentence), format, arguments);
	va_end(arguments);
}

static penstock_status status_of_class(struct slice name)
{
	static const struct {
		const char *part;
		penstock_status status;
	} classes[] = {
		{"Security", PENSTOCK_DENIED},
		{"InvalidSelector", PENSTOCK_INVALID},
		{"InvalidClientID", PENSTOCK_INVALID},
		{"MessageFormat", PENSTOCK_INVALID},
		{"InvalidDestination", PENSTOCK_NOT_FOUND},
		{"IllegalState", PENSTOCK_ILLEGAL_STATE},
		{"RolledBack", PENSTOCK_ROLLED_BACK},
	};

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (slice_contains(name, slice_of(classes[i].part)))
			return classes[i].status;
	return PENSTOCK_REFUSED;
}

void client_error_of_exception(struct client_error *outcome, const struct ow_throwable *exception)
{
	struct slice rest = exception->message;
	struct buffer text = {0};
	int64_t code;

	text_add_printable(&text, text_prefix(rest.length ? rest : exception->class_name,
					      STATUS_DETAIL_BYTES));
	client_error_set(outcome, status_of_class(exception->class_name), "%.*s",
			 SLICE_ARGS(text_prefix(buffer_slice(&text), STATUS_DETAIL_BYTES - 1)));
	buffer_free(&text);
	while (rest.length && !slice_take_prefix(&rest, "xaErrorCode:"))
		rest = slice_skip(rest, 1);
	if (slice_to_i64(rest, &code) && code >= XAER_DUPID && code <= XA_RBEND)
		outcome->xa_code = (int)code;
}
