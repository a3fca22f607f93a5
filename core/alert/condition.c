#include "alert/condition.h"

#include <ctype.h>

const char *const subject_kind_names[] = {
	"queue",       "topic", "subscription", "broker", "store", "node", "bridge",
	"certificate", "token", "backup",       "login",  "alert", NULL};

_Static_assert(COUNT_OF(subject_kind_names) == SUBJECT_KIND_COUNT + 1, "each kind has a name");

static const struct {
	const char *noun;
	bool is_named;
	const char *page;
} kinds[SUBJECT_KIND_COUNT] = {
	[SUBJECT_QUEUE] = {.noun = "Queue", .is_named = true, .page = "queues/"},
	[SUBJECT_TOPIC] = {.noun = "Topic", .is_named = true, .page = "topics/"},
	[SUBJECT_SUBSCRIPTION] = {.noun = "Subscription", .is_named = true, .page = "topics/"},
	[SUBJECT_BROKER] = {.noun = "The broker", .page = ""},
	[SUBJECT_STORE] = {.noun = "The store", .page = ""},
	[SUBJECT_NODE] = {.noun = "Node", .is_named = true, .page = "nodes"},
	[SUBJECT_BRIDGE] = {.noun = "Bridge", .is_named = true, .page = "bridges"},
	[SUBJECT_CERTIFICATE] = {.noun = "Certificate", .is_named = true, .page = "certificates"},
	[SUBJECT_TOKEN] = {.noun = "Token", .is_named = true, .page = "tokens"},
	[SUBJECT_BACKUP] = {.noun = "The backup", .page = "backups"},
	[SUBJECT_LOGIN] = {.noun = "Single sign-on", .page = "settings?q=oidc"},
	[SUBJECT_ALERT] = {.noun = "Alert", .is_named = true, .page = "alerts"},
};

enum subject_kind subject_kind_of_warning(struct slice code)
{
	static const struct {
		const char *prefix;
		enum subject_kind kind;
	} prefixes[] = {
		{"store_", SUBJECT_STORE},   {"history_", SUBJECT_STORE},
		{"disk_", SUBJECT_STORE},    {"memory_", SUBJECT_STORE},
		{"node_", SUBJECT_NODE},     {"bridge_", SUBJECT_BRIDGE},
		{"token_", SUBJECT_TOKEN},   {"certificate_", SUBJECT_CERTIFICATE},
		{"backup_", SUBJECT_BACKUP}, {"oidc_", SUBJECT_LOGIN},
		{"alert_", SUBJECT_ALERT},
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (slice_take_prefix(&code, prefixes[i].prefix))
			return prefixes[i].kind;
	return SUBJECT_BROKER;
}

void subject_add_label(struct buffer *out, const struct alert_subject *subject)
{
	buffer_add_string(out, kinds[subject->kind].noun);
	if (subject->kind == SUBJECT_SUBSCRIPTION)
		buffer_printf(out, " \"%.*s\" of topic", SLICE_ARGS(subject->subscription));
	if (kinds[subject->kind].is_named)
		buffer_printf(out, " \"%.*s\"", SLICE_ARGS(subject->name));
}

/* A dot at the end is encoded too, since mail programs leave it out of a link. */
static void add_path_part(struct buffer *out, struct slice name)
{
	for (size_t i = 0; i < name.length; i++) {
		uint8_t byte = (uint8_t)name.data[i];

		if (isalnum(byte) || byte == '-' || byte == '_' ||
		    (byte == '.' && i + 1 < name.length))
			buffer_add_byte(out, byte);
		else
			buffer_printf(out, "%%%02X", byte);
	}
}

void subject_add_page(struct buffer *out, const struct alert_subject *subject)
{
	buffer_printf(out, "#/%s", kinds[subject->kind].page);
	if (subject_is_destination(subject->kind))
		add_path_part(out, subject->name);
	if (subject->kind == SUBJECT_SUBSCRIPTION) {
		buffer_add_string(out, "/subscriptions/");
		add_path_part(out, subject->subscription);
	}
}
