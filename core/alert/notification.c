#include "alert/notification.h"

#include <endian.h>
#include <inttypes.h>

#include "auth/crypto/digest.h"
#include "auth/crypto/random.h"
#include "base/quick_hash.h"
#include "base/text.h"

enum {
	ID_BYTES = 16
};

static json_t *text_json(struct slice text)
{
	struct buffer repaired = {0};

	text_add_repaired(&repaired, text);

	json_t *json = json_string(buffer_string(&repaired));

	buffer_free(&repaired);
	return json;
}

/* Frees the buffer. */
static json_t *take_text(struct buffer *text)
{
	json_t *json = text_json(buffer_slice(text));

	buffer_free(text);
	return json;
}

static json_t *time_json(int64_t ms)
{
	return ms ? json_string(timestamp_format(ms).text) : json_null();
}

static json_t *link_json(struct slice console_url, const struct alert_subject *subject)
{
	struct buffer link = {0};

	if (!console_url.length)
		return json_null();
	buffer_printf(&link, "%.*s/", SLICE_ARGS(console_url));
	subject_add_page(&link, subject);
	return take_text(&link);
}

json_t *notification_describe(const struct incident *incident, struct slice console_url)
{
	const struct alert_subject *subject = &incident->subject;
	struct buffer label = {0};

	subject_add_label(&label, subject);
	return memory_require(json_pack(
		"{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "id",
		json_sprintf("%" PRIu64, incident->id), "kind", subject_kind_names[subject->kind],
		"name", text_json(subject->name), "subscription",
		subject->subscription.length ? text_json(subject->subscription) : json_null(),
		"label", take_text(&label), "cause", text_json(slice_of(incident->cause)), "text",
		text_json(slice_of(incident->text)), "link", link_json(console_url, subject),
		"started_at", time_json(incident->started_ms), "ended_at",
		time_json(incident->ended_ms)));
}

/* The id is a digest of `seed`. Takes `title`. */
static json_t *create(const struct notification_origin *origin, const char *status,
		      struct slice seed, json_t *title)
{
	struct digest digest = digest_of_secret(seed);
	struct buffer id = {0};

	buffer_add_string(&id, "msg_");
	buffer_add_hex(&id, slice_prefix(digest_slice(&digest), ID_BYTES));
	return memory_require(json_pack(
		"{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:i, s:{}, s:[]}", "id", take_text(&id),
		"status", status, "alert", text_json(origin->alert_name), "node",
		text_json(origin->node_name), "timestamp", time_json(origin->now_ms), "title",
		title, "link",
		link_json(origin->console_url, &(struct alert_subject){.kind = SUBJECT_BROKER}),
		"count", 0, "causes", "incidents"));
}

static json_t *title_json(const struct incident *first, size_t count)
{
	struct buffer title = {0};

	subject_add_label(&title, &first->subject);
	if (count > 1)
		buffer_printf(&title, " and %zu more", count - 1);
	buffer_printf(&title, "%s need%s attention", first->is_announced ? " no longer" : "",
		      count > 1 ? "" : "s");
	/* The subject's other warnings are incidents of their own, and may go on. */
	if (first->is_announced && count == 1 && !subject_is_destination(first->subject.kind))
		buffer_printf(&title, " for \"%s\"", first->cause);
	return take_text(&title);
}

/* Counts runs of the same cause, so that thousands of incidents cost only a few look-ups. */
static void count_causes(json_t *causes, const struct list *incidents)
{
	json_int_t run = 0;

	list_each(incident, incidents, struct incident, in_outbox) {
		const struct incident *next =
			list_after(incidents, incident, struct incident, in_outbox);

		run++;
		if (next && strcmp(next->cause, incident->cause) == 0)
			continue;
		run += json_integer_value(json_object_get(causes, incident->cause));
		json_object_set_new(causes, incident->cause, json_integer(run));
		run = 0;
	}
}

/* Ids are consecutive, so their plain sums would be equal for different groups of incidents. */
static uint64_t hash_of(const struct incident *incident)
{
	uint64_t numbers[] = {htole64(incident->id), htole64((uint64_t)incident->started_ms)};

	return quick_hash((struct slice){(const char *)numbers, sizeof(numbers)}, 0);
}

json_t *notification_create(const struct notification_origin *origin, const struct list *incidents)
{
	const struct incident *first = list_first(incidents, struct incident, in_outbox);
	const char *status = first->is_announced ? "resolved" : "firing";
	json_t *items = json_array();
	struct buffer seed = {0};
	uint64_t hash_sum = 0;
	size_t count = 0;

	list_each(incident, incidents, struct incident, in_outbox) {
		hash_sum += hash_of(incident);
		if (count++ < NOTIFICATION_INCIDENTS)
			json_array_append_new(items,
					      notification_describe(incident, origin->console_url));
	}
	/* The same incidents give the same id: in any order, after a restart, on any node. */
	buffer_printf(&seed, "%s %zu %" PRIu64, status, count, hash_sum);

	json_t *notification =
		create(origin, status, buffer_slice(&seed), title_json(first, count));

	json_object_set_new(notification, "count", json_integer((json_int_t)count));
	json_object_set_new(notification, "incidents", items);
	count_causes(json_object_get(notification, "causes"), incidents);
	buffer_free(&seed);
	return notification;
}

json_t *notification_create_test(const struct notification_origin *origin)
{
	char seed[ID_BYTES];

	random_fill(seed, sizeof(seed));
	return create(origin, "test", (struct slice){seed, sizeof(seed)},
		      json_string("This is a test of Penstock's alerts"));
}

struct slice notification_text(const json_t *object, const char *name)
{
	return slice_of(json_string_value(json_object_get(object, name)));
}

void notification_add_line(struct buffer *out, const json_t *notification, const json_t *item)
{
	bool is_resolved = slice_is(notification_text(notification, "status"), "resolved");

	buffer_printf(out, "%.*s%s %.*s", SLICE_ARGS(notification_text(item, "label")),
		      is_resolved ? " is resolved. It was:" : ":",
		      SLICE_ARGS(notification_text(item, "text")));
}

void notification_add_footer(struct buffer *out, const json_t *notification, size_t shown)
{
	size_t count = (size_t)json_integer_value(json_object_get(notification, "count"));

	if (count > shown)
		buffer_printf(out, "This leaves out %zu more. ", count - shown);
	buffer_printf(out, "Sent by the alert \"%.*s\" of Penstock on %.*s.",
		      SLICE_ARGS(notification_text(notification, "alert")),
		      SLICE_ARGS(notification_text(notification, "node")));
}
