#include "config/settings.h"

#include <inttypes.h>

#include "base/endpoint.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/words.h"

#define AT(field) offsetof(struct settings, field)

const struct setting setting_table[] = {
	{"listen.messaging", AT(listen_messaging),
	 "127.0.0.1:61616, 127.0.0.1:61613, 127.0.0.1:5672",
	 .help = "Addresses for messaging clients. Every port detects the protocol. Port 0 takes "
		 "any free port.",
	 .type = SETTING_ENDPOINTS},
	{"listen.http", AT(listen_http), "127.0.0.1:9700",
	 .help = "Addresses for the console and REST.", .type = SETTING_ENDPOINTS},
	{"node.name", AT(node_name), "",
	 .help = "What this broker calls itself. If empty, the host name.", .type = SETTING_TEXT},
	{"node.aliases", AT(node_aliases), "",
	 "Further names and addresses by which clients reach this broker, with commas between. A "
	 "name may start with `*.`. The console answers to them, and the generated certificate has "
	 "them.",
	 .type = SETTING_TEXT},
	{"auth.anonymous", AT(auth_anonymous), "false",
	 .help = "Lets messaging clients in without a login, as an `app` on every destination. "
		 "REST always needs one.",
	 .type = SETTING_BOOLEAN},
	{"auth.password_iterations", AT(auth_password_iterations), "600000",
	 "Rounds of PBKDF2 for a password that is set from now on.", 4096, 10000000,
	 .type = SETTING_INTEGER},
	{"destinations.auto_create", AT(destinations_auto_create), "true",
	 .help = "First use creates a destination.", .live = true, .type = SETTING_BOOLEAN},
	{"destinations.idle_ms", AT(destinations_idle_ms), "3600000",
	 "An auto-created destination that is empty, unused and unconfigured for this long is "
	 "dropped.",
	 100, 10 * YEAR_MS, .type = SETTING_INTEGER},
	{"definitions.file", AT(definitions_file), "",
	 .help = "A JSON file of policies, destinations, durable subscriptions and factories that "
		 "each start makes sure of.",
	 .type = SETTING_TEXT},
	{"clients.shared_ids", AT(clients_shared_ids), "",
	 .help = "Client ids that many connections may use at once, as a pool does, with commas "
		 "between. `*` stands for any text. Their durable subscriptions are shared.",
	 .type = SETTING_TEXT},
	{"clients.resend_window_ms", AT(clients_resend_window_ms), "3600000",
	 "How long after a producer's last send, or the broker's start, a resend is still known "
	 "for one and dropped.",
	 100, YEAR_MS, .type = SETTING_INTEGER},
	{"limits.message_bytes", AT(limits_message_bytes), "64 MiB",
	 "Largest body that the broker reads, whatever the destination allows.", KIB, 512 * MIB,
	 .type = SETTING_BYTES},
	{"limits.transaction_bytes", AT(limits_transaction_bytes), "256 MiB",
	 "Most that one connection may have sent in open transactions, and that all prepared XA "
	 "branches may have sent together.",
	 KIB, 64 * GIB, .live = true, .type = SETTING_BYTES},
	{"limits.parked_bytes", AT(limits_parked_bytes), "4 MiB",
	 "How much of one connection's sends may wait at paused or full destinations.", KIB, GIB,
	 .live = true, .type = SETTING_BYTES},
	{"limits.login_ms", AT(limits_login_ms), "30000",
	 "A messaging client that has not logged in after this long is dropped.", 100, DAY_MS,
	 .type = SETTING_INTEGER},
	{"limits.memory_bytes", AT(limits_memory_bytes), "0",
	 "Memory for waiting messages, at 96 bytes each, and for uncommitted sends. Past it, sends "
	 "to a queue or subscription with a backlog wait. With 0, half of the machine's or "
	 "container's.",
	 0, 65536 * GIB, .live = true, .type = SETTING_BYTES},
	{"limits.disk_bytes", AT(limits_disk_bytes), "0",
	 "Size of the stored data past which persistent sends wait. With 0, there is none.", 0,
	 GIB *MIB, .live = true, .type = SETTING_BYTES},
	{"limits.disk_free_bytes", AT(limits_disk_free_bytes), "64 MiB",
	 "Free space that is kept on the disk, so that consumers can always drain it. Below it, "
	 "persistent sends wait.",
	 0, GIB *MIB, .live = true, .type = SETTING_BYTES},
	{"limits.connections", AT(limits_connections), "100000",
	 "Most messaging connections and leases. A further one is refused.", 1, INT32_MAX,
	 .live = true, .type = SETTING_INTEGER},
	{"memory.cache_bytes", AT(memory_cache_bytes), "12 MiB",
	 "Messages kept in memory. The rest are read back from disk ahead of need.", 0, 1024 * GIB,
	 .live = true, .type = SETTING_BYTES},
	{"memory.uncommitted_bytes", AT(memory_uncommitted_bytes), "8 MiB",
	 "Changes on their way to disk. Past this, producers wait.", 4 * KIB, GIB,
	 .type = SETTING_BYTES},
	{"memory.resend_bytes", AT(memory_resend_bytes), "16 MiB",
	 "Memory for knowing resends, at about 400 bytes for each producer or key. Past this, the "
	 "longest silent is forgotten early.",
	 4 * KIB, 64 * GIB, .type = SETTING_BYTES},
	{"stomp.heart_beat_ms", AT(stomp_heart_beat_ms), "500",
	 "Shortest interval between heart-beats that the broker agrees to, in each direction.", 10,
	 DAY_MS, .type = SETTING_INTEGER},
	{"attention.after_ms", AT(attention_after_ms), "30000",
	 "Messages that have been stuck for this long need attention.", 1, YEAR_MS, .live = true,
	 .type = SETTING_INTEGER},
	{"audit.max_entries", AT(audit_max_entries), "10000",
	 "Entries kept in the audit trail. Past this, the oldest are forgotten.", 1, 200000,
	 .type = SETTING_INTEGER},
	{"audit.max_age_ms", AT(audit_max_age_ms), "31536000000",
	 "An entry of the audit trail is forgotten after this long. The default is 365 days.", 1,
	 100 * YEAR_MS, .type = SETTING_INTEGER},
	{"log.level", AT(log_level), "info", "How much is written to standard error.",
	 .choices = log_level_names, .live = true, .type = SETTING_CHOICE},
};

const size_t setting_count = COUNT_OF(setting_table);

static bool is_text(const struct setting *setting)
{
	return setting->type == SETTING_TEXT || setting->type == SETTING_ENDPOINTS;
}

static void *field_of(const struct setting *setting, struct settings *settings)
{
	return (char *)settings + setting->offset;
}

void settings_init(struct settings *settings)
{
	struct status unused;

	*settings = (struct settings){0};
	for (size_t i = 0; i < setting_count; i++)
		setting_set(&setting_table[i], settings, slice_of(setting_table[i].default_text),
			    &unused);
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < setting_count; i++)
		if (is_text(&setting_table[i]))
			free(*(char **)field_of(&setting_table[i], settings));
}

const struct setting *setting_find(struct slice key, struct status *status)
{
	struct nearest nearest = {.typed = text_excerpt(key)};

	for (size_t i = 0; i < setting_count; i++) {
		if (slice_is_any_case(key, setting_table[i].key))
			return &setting_table[i];
		nearest_consider(&nearest, setting_table[i].key);
	}
	status_set(status, STATUS_INVALID, "There is no setting \"%.*s\"; did you mean \"%s\"?",
		   SLICE_ARGS(nearest.typed), nearest.word);
	return NULL;
}

static void add_number(const struct setting *setting, int64_t number, struct buffer *out)
{
	if (setting->type == SETTING_BYTES)
		quantity_add_bytes(out, number);
	else if (setting->type == SETTING_BOOLEAN)
		buffer_add_string(out, number ? "true" : "false");
	else if (setting->type == SETTING_CHOICE)
		buffer_add_string(out, setting->choices[number]);
	else
		buffer_printf(out, "%" PRId64, number);
}

void setting_add_value(const struct setting *setting, const struct settings *settings,
		       struct buffer *out)
{
	const void *field = (const char *)settings + setting->offset;

	if (is_text(setting))
		buffer_add_string(out, *(char *const *)field);
	else
		add_number(setting, *(const int64_t *)field, out);
}

static bool read_text(const struct setting *setting, struct slice text, char **field,
		      struct status *status)
{
	struct slice rest = text;
	struct endpoint endpoint;

	if (!text_is_utf8(text))
		return status_fail(status, STATUS_INVALID,
				   "%s is not UTF-8; save it in that encoding.", setting->key);
	for (struct slice part;
	     setting->type == SETTING_ENDPOINTS && endpoint_next(&rest, &part);) {
		if (!endpoint_parse(part, &endpoint, status)) {
			status_prefix(status, "%s: ", setting->key);
			return false;
		}
	}
	free(*field);
	*field = slice_to_string(text);
	return true;
}

static bool read_ranged(const struct setting *setting, struct slice text, int64_t *field,
			struct status *status)
{
	struct slice shown = text_excerpt(text);
	struct buffer range = {0};
	int64_t number;
	bool read = setting->type == SETTING_BYTES ? quantity_read_bytes(text, &number)
						   : slice_to_i64(text, &number);

	if (read && number >= setting->lowest && number <= setting->highest) {
		*field = number;
		return true;
	}
	add_number(setting, setting->lowest, &range);
	buffer_add_string(&range, " to ");
	add_number(setting, setting->highest, &range);
	status_set(status, STATUS_INVALID, "%s cannot be \"%.*s\"; use a whole number from %s.",
		   setting->key, SLICE_ARGS(shown), buffer_string(&range));
	buffer_free(&range);
	return false;
}

static struct slice unquoted(struct slice text)
{
	bool quoted = text.length >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
		      text.data[text.length - 1] == text.data[0];

	return quoted ? slice_prefix(slice_skip(text, 1), text.length - 2) : text;
}

bool setting_set(const struct setting *setting, struct settings *settings, struct slice text,
		 struct status *status)
{
	static const char *const truths[] = {"false", "true", NULL};
	void *field = field_of(setting, settings);
	bool truth;
	int index;

	text = unquoted(slice_trim(text));
	if (is_text(setting))
		return read_text(setting, text, field, status);
	if (setting->type == SETTING_INTEGER || setting->type == SETTING_BYTES)
		return read_ranged(setting, text, field, status);
	if (setting->type == SETTING_BOOLEAN && quantity_read_bool(text, &truth))
		index = truth;
	else if (!words_choose(setting->choices ? setting->choices : truths, text, setting->key,
			       &index, status))
		return false;
	*(int64_t *)field = index;
	return true;
}

bool settings_assign(struct settings *settings, const char *assignment, struct status *status)
{
	struct slice key;
	struct slice value;

	if (!slice_cut(slice_of(assignment), '=', &key, &value))
		return status_fail(status, STATUS_INVALID,
				   "--set %s has no value; write --set KEY=VALUE.", assignment);
	const struct setting *setting = setting_find(slice_trim(key), status);

	return setting && setting_set(setting, settings, value, status);
}
