#include "alert/attributes.h"

#include "alert/channel.h"
#include "alert/rule.h"
#include "format/timestamp.h"

enum {
	HOUR_MS = 60 * 60 * 1000
};

const char *const alert_format_names[] = {"auto", "json", "slack", "teams", "email", NULL};
static const char *const starttls_names[] = {"auto", "always", "never", NULL};

#define FIELD(field) .name = #field, .offset = offsetof(struct alert_attributes, field)
#define TEXT(bytes) ATTRIBUTE_TEXT, .nullable = true, .highest = (bytes), .default_text = "null"

static const struct attribute table[] = {
	{FIELD(url), TEXT(ALERT_URL_BYTES), .secret = true,
	 .help = "A webhook as an `http` or `https` URL, or a mail server as `smtp://HOST:PORT` or "
		 "`smtps://HOST:PORT`. It is stored encrypted, and only its host is shown."},
	{FIELD(format), ATTRIBUTE_CHOICE, .choices = alert_format_names, .default_text = "auto",
	 .help = "The form of the notifications. With `auto`, it follows from `url`."},
	{FIELD(secret), TEXT(ALERT_TEXT_BYTES), .secret = true,
	 .help = "The key with which a webhook's requests are signed, as in Standard Webhooks."},
	{FIELD(to), TEXT(ALERT_TEXT_BYTES),
	 .help = "The addresses that get the e-mail, with commas between."},
	{FIELD(from), TEXT(LIMIT_NAME_BYTES),
	 .help = "The address that sends the e-mail. With null, `penstock@` and the host name."},
	{FIELD(user), ATTRIBUTE_NAME, .nullable = true, .default_text = "null",
	 .help = "The login at the mail server, or for a webhook's Basic authentication."},
	{FIELD(password), TEXT(LIMIT_PASSWORD_BYTES), .secret = true,
	 .help = "The password of `user`. It is sent only over TLS, or to loopback."},
	{FIELD(starttls), ATTRIBUTE_CHOICE, .choices = starttls_names, .default_text = "auto",
	 .help = "Whether an `smtp` connection turns to TLS. With `auto`, it must if there is a "
		 "password, and otherwise does if the server offers it; on loopback, only with "
		 "`ca_file`."},
	{FIELD(ca_file), TEXT(ALERT_TEXT_BYTES),
	 .help = "A PEM file of the authorities that the receiver's certificate may come from. "
		 "With null, the system's."},
	{FIELD(subjects), TEXT(ALERT_TEXT_BYTES),
	 .help = "The kinds of subject, such as `queue, bridge`. With null, all kinds, or only "
		 "destinations and subscriptions if `pattern`, `min_depth` or `min_age_ms` is "
		 "set."},
	{FIELD(pattern), TEXT(ALERT_TEXT_BYTES),
	 .help = "Only destinations whose names match one of these, such as `orders.>, DLQ`."},
	{FIELD(causes), TEXT(ALERT_TEXT_BYTES),
	 .help = "Only these causes of a diagnosis or codes of a warning, such as `full, "
		 "backup_*`."},
	{FIELD(min_depth), ATTRIBUTE_INTEGER, .nullable = true, .null_is_off = true, .lowest = 1,
	 .highest = INT32_MAX, .default_text = "null",
	 .help = "Choose a queue or subscription when it holds this many messages, in place of "
		 "when it needs attention."},
	{FIELD(min_age_ms), ATTRIBUTE_INTEGER, .nullable = true, .null_is_off = true, .lowest = 1,
	 .highest = YEAR_MS, .default_text = "null",
	 .help = "Choose a queue or subscription when its oldest message is this old, in place of "
		 "when it needs attention. With `min_depth`, both must hold."},
	{FIELD(for_ms), ATTRIBUTE_INTEGER, .highest = 7 * DAY_MS, .default_text = "1000",
	 .help = "How long a condition must last before the alert fires."},
	{FIELD(clear_ms), ATTRIBUTE_INTEGER, .highest = DAY_MS, .default_text = "2000",
	 .help = "How long a condition must be gone before it is resolved. This doubles each time "
		 "that it comes back soon."},
	{FIELD(group_ms), ATTRIBUTE_INTEGER, .highest = HOUR_MS, .default_text = "1000",
	 .help = "A notification waits until nothing has changed for this long, and at most ten "
		 "times as long."},
	{FIELD(timeout_ms), ATTRIBUTE_INTEGER, .lowest = 100, .highest = 60000,
	 .default_text = "10000", .help = "How long the receiver has to take a notification."},
	{FIELD(retry_delay_ms), ATTRIBUTE_INTEGER, .lowest = 100, .highest = HOUR_MS,
	 .default_text = "1000",
	 .help = "Delay before a notification that failed is sent again. It doubles with each "
		 "attempt, up to 5 minutes."},
};

static bool check(const void *values, struct status *status)
{
	return channel_check(values, status) && rule_check(values, status);
}

const struct schema alert_schema = {.table = table, .count = COUNT_OF(table), .check = check};

bool alert_check_name(struct slice name, struct status *status)
{
	return name_check(name, "The alert's name", status);
}

bool alert_attribute_is_secret(struct slice name)
{
	for (const struct attribute *row = table; row < table + COUNT_OF(table); row++)
		if (slice_is(name, row->name))
			return row->secret;
	return false;
}

void alert_encode_public(const struct alert_attributes *attributes, struct buffer *out)
{
	for (const struct attribute *row = table; row < table + COUNT_OF(table); row++)
		if (!row->secret && schema_is_own(&alert_schema, row, attributes))
			properties_add(out, slice_of(row->name), attribute_get(row, attributes));
}

void alert_encode_secrets(const struct alert_attributes *attributes, struct buffer *out)
{
	for (const struct attribute *row = table; row < table + COUNT_OF(table); row++)
		if (row->secret && attribute_get(row, attributes).type != VALUE_NULL)
			properties_add(out, slice_of(row->name), attribute_get(row, attributes));
}
