#include "config/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "config/backup_schedule.h"
#include "config/public_url.h"
#include "format/base_path.h"
#include "format/endpoint.h"
#include "format/keywords.h"
#include "format/postgres_url.h"
#include "format/quantity.h"
#include "format/url.h"
#include "os/ip_address.h"

static bool is_text(const struct setting *setting)
{
	return setting->type <= SETTING_SOURCES;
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

static const void *value_of(const struct setting *setting, const struct settings *settings)
{
	return (const char *)settings + setting->offset;
}

void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from)
{
	void *field = field_of(setting, to);

	setting_note_source(setting, to, setting_source(setting, from));
	if (is_text(setting)) {
		free(*(char **)field);
		*(char **)field =
			slice_to_string(slice_of(*(char *const *)value_of(setting, from)));
	} else {
		*(int64_t *)field = *(const int64_t *)value_of(setting, from);
	}
}

void settings_copy(struct settings *to, const struct settings *from)
{
	*to = (struct settings){0};
	for (size_t i = 0; i < setting_count; i++)
		setting_copy(&setting_table[i], to, from);
}

bool setting_differs(const struct setting *setting, const struct settings *a,
		     const struct settings *b)
{
	const void *one = value_of(setting, a);
	const void *other = value_of(setting, b);

	return is_text(setting) ? strcmp(*(char *const *)one, *(char *const *)other) != 0
				: *(const int64_t *)one != *(const int64_t *)other;
}

bool settings_differ(const char *prefix, const struct settings *a, const struct settings *b)
{
	for (size_t i = 0; i < setting_count; i++)
		if (strncmp(setting_table[i].key, prefix, strlen(prefix)) == 0 &&
		    setting_differs(&setting_table[i], a, b))
			return true;
	return false;
}

bool auth_source_next(struct slice *list, enum auth_source *source)
{
	struct slice word;

	if (!keywords_next(list, &word))
		return false;
	*source = (enum auth_source)keywords_find(auth_source_names, word);
	return true;
}

bool settings_use_source(const struct settings *settings, enum auth_source source)
{
	return strcasestr(settings->auth_source, auth_source_names[source]);
}

size_t quoted_length(struct slice text)
{
	bool opens = text.length && (text.data[0] == '"' || text.data[0] == '\'');
	const char *end = opens ? memchr(text.data + 1, text.data[0], text.length - 1) : NULL;

	return end ? (size_t)(end - text.data) + 1 : 0;
}

static struct slice unquoted(struct slice text)
{
	return text.length && quoted_length(text) == text.length
		       ? slice_prefix(slice_skip(text, 1), text.length - 2)
		       : text;
}

bool group_is_dn(struct slice group)
{
	return slice_has(group, '=');
}

static size_t group_length(struct slice list)
{
	size_t length = quoted_length(list);
	bool is_dn = false;

	for (; length < list.length; length++) {
		char byte = list.data[length];

		if (byte == ';' || (byte == ',' && !is_dn))
			break;
		is_dn |= byte == '=';
		length += is_dn && byte == '\\';
	}
	return length;
}

bool group_next(struct slice *list, struct slice *group)
{
	while ((*list = slice_trim(*list)).length) {
		size_t length = group_length(*list);

		*group = unquoted(slice_trim(slice_prefix(*list, length)));
		*list = slice_skip(*list, length + 1);
		if (group->length)
			return true;
	}
	return false;
}

bool settings_use_directory(const struct settings *settings)
{
	return settings_use_source(settings, SOURCE_LDAP) ||
	       settings_use_source(settings, SOURCE_PAM);
}

bool settings_use_tls(const struct settings *settings)
{
	struct slice messaging = slice_of(settings->listen_messaging_tls);
	struct slice https = slice_of(settings->listen_https);
	struct slice address;

	return endpoint_next(&messaging, &address) || endpoint_next(&https, &address);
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
	const void *field = value_of(setting, settings);

	if (setting->type == SETTING_STORE)
		postgres_url_add_shown(out, slice_of(*(char *const *)field));
	else if (is_text(setting))
		buffer_add_string(out, *(char *const *)field);
	else
		add_number(setting, *(const int64_t *)field, out);
}

static bool check_endpoints(struct slice list, struct status *status)
{
	struct endpoint endpoint;

	for (struct slice part; endpoint_next(&list, &part);)
		if (!endpoint_parse(part, &endpoint, status))
			return false;
	return true;
}

static bool check_endpoint(struct slice list, struct status *status)
{
	return check_endpoints(list, status) &&
	       (!slice_has(list, ',') ||
		status_fail(status, STATUS_INVALID, "It takes one address; leave out the others."));
}

static bool check_store(struct slice url, struct status *status)
{
	return !url.length || slice_is_any_case(url, "sqlite") || url_is_postgres(url) ||
	       status_fail(status, STATUS_INVALID,
			   "It names no store; leave it empty for SQLite, or write it like "
			   "postgresql://USER@HOST/DATABASE.");
}

bool settings_use_cluster(const struct settings *settings)
{
	struct slice list = slice_of(settings->cluster_listen);
	struct slice address;

	return endpoint_next(&list, &address);
}

bool settings_check(const struct settings *settings, struct status *status)
{
	return !settings_use_cluster(settings) || url_is_postgres(slice_of(settings->store_url)) ||
	       status_fail(status, STATUS_INVALID,
			   "cluster.listen needs a store that the nodes share; set store.url to a "
			   "postgresql:// URL.");
}

bool setting_is_shared(const struct setting *setting)
{
	static const char *const own[] = {
		"listen.", "tls.",         "node.",
		"store.",  "cluster.",     "memory.",
		"log.",    "definitions.", "limits.memory_bytes",
	};

	for (size_t i = 0; i < COUNT_OF(own); i++)
		if (strncmp(setting->key, own[i], strlen(own[i])) == 0)
			return false;
	return true;
}

bool setting_can_be_stored(const struct setting *setting)
{
	return setting->live || setting_is_shared(setting);
}

static bool is_host_name(struct slice name)
{
	slice_take_prefix(&name, "*.");
	for (size_t i = 0; i < name.length; i++)
		if (!isalnum((uint8_t)name.data[i]) && !slice_has(SLICE("-_."), name.data[i]))
			return false;
	return name.length && name.length <= LIMIT_NAME_BYTES;
}

static bool check_hosts(struct slice list, struct status *status)
{
	for (struct slice host; keywords_next(&list, &host);)
		if (!is_host_name(host) && !host_is_address(host))
			return status_fail(status, STATUS_INVALID,
					   "\"%.*s\" is no host name or address; write it like "
					   "mq.example.com, with no port.",
					   SLICE_ARGS(text_excerpt(host)));
	return true;
}

static bool check_sources(struct slice list, struct status *status)
{
	int index = -1;

	for (struct slice word; keywords_next(&list, &word);)
		if (!keywords_choose(auth_source_names, word, "A source", &index, status))
			return false;
	return index >= 0 || status_fail(status, STATUS_INVALID,
					 "Nobody could log in without a source; use local.");
}

static bool read_text(const struct setting *setting, struct slice text, char **field,
		      struct status *status)
{
	static bool (*const checks[])(struct slice, struct status *) = {
		[SETTING_ENDPOINTS] = check_endpoints,
		[SETTING_ENDPOINT] = check_endpoint,
		[SETTING_STORE] = check_store,
		[SETTING_HOSTS] = check_hosts,
		[SETTING_IP_RANGES] = ip_ranges_check,
		[SETTING_BASE_PATH] = base_path_check_setting,
		[SETTING_SOURCES] = check_sources,
		[SETTING_SCHEDULE] = backup_schedule_check,
		[SETTING_PUBLIC_URL] = public_url_check,
	};

	if (!text_is_utf8(text) || slice_has(text, '\0'))
		return status_fail(status, STATUS_INVALID,
				   "%s is not UTF-8; save it in that encoding.", setting->key);
	if (checks[setting->type] && !checks[setting->type](text, status)) {
		status_prefix(status, "%s: ", setting->key);
		return false;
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
	else if (!keywords_choose(setting->choices ? setting->choices : truths, text, setting->key,
				  &index, status))
		return false;
	*(int64_t *)field = index;
	return true;
}

bool settings_differ_in_logins(const struct settings *a, const struct settings *b)
{
	return settings_differ("auth.source", a, b) || settings_differ("directory.", a, b) ||
	       settings_differ("ldap.", a, b) || settings_differ("pam.", a, b) ||
	       settings_differ("oidc.", a, b);
}
