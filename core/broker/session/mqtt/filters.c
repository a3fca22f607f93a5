/*
 * Adds, stores and removes the topic filters of MQTT sessions. Loop thread. Each filter of a
 * lasting session is one record, so a change costs the same however many the session has.
 */
#include <inttypes.h>

#include "base/fields.h"
#include "broker/ingress/retained_copies.h"
#include "broker/queue/resources.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/mqtt/mqtt_state.h"
#include "message/mqtt/names.h"

enum session_filter_tag {
	TAG_BACKLOG_ID = 1,
	TAG_PATTERN,
	TAG_GROUP,
	TAG_QOS,
	TAG_NO_LOCAL,
	TAG_RETAIN_AS_PUBLISHED,
	TAG_SUBSCRIPTION_ID,
	TAG_USER_HASH,
	TAG_COUNT,
};

enum {
	/* A filter's nodes in the tree and in the maps, and malloc's words. */
	FILTER_OVERHEAD_BYTES = 256
};

static struct mqtt_session *session_of(const struct session_filter *filter)
{
	return CONTAINER_OF(filter->routing.subscriber, struct mqtt_session, subscriber);
}

static struct address address_of(struct slice pattern)
{
	return (struct address){.type = DESTINATION_TOPIC, .name = pattern};
}

static size_t footprint_bytes(const struct session_filter *filter)
{
	return sizeof(*filter) + 2 * filter->named.name.length + FILTER_OVERHEAD_BYTES;
}

/* The key ends with the group and the pattern. */
static void add_key(struct buffer *out, const struct mqtt_session *session, struct slice group,
		    struct slice pattern)
{
	fields_add_varint(out, (uintptr_t)session);
	fields_add_sized(out, group);
	buffer_add(out, pattern);
}

struct session_filter *session_filter_find(const struct mqtt_session *session, struct slice group,
					   struct slice pattern)
{
	struct buffer key = {0};

	add_key(&key, session, group, pattern);

	struct session_filter *filter = name_map_find(&mqtt_sessions_of(session->broker)->filters,
						      buffer_slice(&key), struct session_filter);

	buffer_free(&key);
	return filter;
}

static struct session_filter *session_filter_create(struct mqtt_session *session, uint64_t id,
						    const struct topic_filter_spec *spec)
{
	struct broker *broker = session->broker;
	struct buffer key = {0};

	add_key(&key, session, spec->group, spec->pattern);

	struct session_filter *filter = memory_zeroed(1, sizeof(*filter) + key.length);
	const char *pattern = slice_copy(filter->key, buffer_slice(&key)) - spec->pattern.length;

	filter->named.name = (struct slice){filter->key, key.length};
	filter->group = (struct slice){pattern - spec->group.length, spec->group.length};
	filter->routing = (struct topic_filter){.id = id,
						.subscriber = &session->subscriber,
						.pattern = {pattern, spec->pattern.length}};
	buffer_free(&key);
	name_map_put(&mqtt_sessions_of(broker)->filters, &filter->named);
	list_append(&session->filters, &filter->link);
	session->filter_count++;
	if (!filter->group.length)
		topic_filters_add(&broker->queues->topic_filters, &filter->routing);
	memory_budget_add(&broker->memory, MEMORY_OBJECTS, footprint_bytes(filter));
	return filter;
}

void session_filter_free(struct session_filter *filter, bool deletes)
{
	struct mqtt_session *session = session_of(filter);
	struct broker *broker = session->broker;

	if (filter->group.length) {
		group_leave(broker, filter, deletes);
	} else {
		topic_filters_remove(&broker->queues->topic_filters, &filter->routing);
		retained_copies_cancel(&broker->sessions->retained_copies,
				       session->subscriber.backlog, filter->routing.pattern);
	}
	if (deletes && session->lasts)
		journal_delete_record(&broker->journal, RECORD_MQTT_FILTER, filter->routing.id);
	name_map_remove(&mqtt_sessions_of(broker)->filters, &filter->named);
	link_remove(&filter->link);
	session->filter_count--;
	memory_budget_remove(&broker->memory, MEMORY_OBJECTS, footprint_bytes(filter));
	free(filter);
}

static struct filter_options options_of(const struct session_filter *filter)
{
	return (struct filter_options){.qos = filter->routing.qos,
				       .no_local = filter->routing.no_local,
				       .retain_as_published = filter->routing.retain_as_published,
				       .subscription_id = filter->routing.subscription_id};
}

/* Returns whether anything has changed. */
static bool set_options(struct session_filter *filter, const struct filter_options *options,
			uint64_t user_hash)
{
	struct topic_filter *routing = &filter->routing;
	bool changes = routing->qos != options->qos || routing->no_local != options->no_local ||
		       routing->retain_as_published != options->retain_as_published ||
		       routing->subscription_id != options->subscription_id ||
		       filter->user_hash != user_hash;

	routing->qos = options->qos;
	routing->no_local = options->no_local;
	routing->retain_as_published = options->retain_as_published;
	routing->subscription_id = options->subscription_id;
	filter->user_hash = user_hash;
	return changes;
}

static void save(const struct session_filter *filter)
{
	const struct topic_filter *routing = &filter->routing;
	struct buffer record = {0};

	fields_put_number(&record, TAG_BACKLOG_ID, routing->subscriber->backlog->id);
	fields_put_bytes(&record, TAG_PATTERN, routing->pattern);
	fields_put_bytes(&record, TAG_GROUP, filter->group);
	fields_put_number(&record, TAG_QOS, routing->qos);
	fields_put_number(&record, TAG_NO_LOCAL, routing->no_local);
	fields_put_number(&record, TAG_RETAIN_AS_PUBLISHED, routing->retain_as_published);
	fields_put_number(&record, TAG_SUBSCRIPTION_ID, routing->subscription_id);
	fields_put_number(&record, TAG_USER_HASH, filter->user_hash);
	journal_put_record(&session_of(filter)->broker->journal, RECORD_MQTT_FILTER, routing->id,
			   buffer_slice(&record));
	buffer_free(&record);
}

bool session_filter_restore(struct broker *broker, const struct record *record)
{
	struct field field[TAG_COUNT];
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_QOS].number >= QOS_COUNT ||
	    !name_check(field[TAG_PATTERN].bytes, "", &unused))
		return false;

	struct mqtt_session *session =
		mqtt_session_of_backlog(broker, field[TAG_BACKLOG_ID].number);
	struct topic_filter_spec spec = {
		.pattern = field[TAG_PATTERN].bytes,
		.group = field[TAG_GROUP].bytes,
		.options = {.qos = (enum qos)field[TAG_QOS].number,
			    .no_local = field[TAG_NO_LOCAL].number,
			    .retain_as_published = field[TAG_RETAIN_AS_PUBLISHED].number,
			    .subscription_id = (uint32_t)field[TAG_SUBSCRIPTION_ID].number},
	};

	if (!session || session_filter_find(session, spec.group, spec.pattern)) {
		journal_delete_record(&broker->journal, record->kind, record->id);
		return true;
	}

	struct session_filter *filter = session_filter_create(session, record->id, &spec);

	set_options(filter, &spec.options, field[TAG_USER_HASH].number);
	if (spec.group.length)
		group_join(broker, filter, &unused);
	return true;
}

static uint64_t user_hash_of(const struct session *connection)
{
	return slice_hash(slice_of(connection->principal->name));
}

static bool may_consume(const struct session *connection, struct slice pattern,
			struct status *status)
{
	return session_require(connection, RIGHT_CONSUME, address_of(pattern), status);
}

bool filters_admit_user(const struct mqtt_session *session, const struct session *connection,
			struct status *status)
{
	list_each(filter, &session->filters, struct session_filter, link)
		if (filter->user_hash != user_hash_of(connection) &&
		    !may_consume(connection, filter->routing.pattern, status))
			return status_fail(
				status, STATUS_FORBIDDEN,
				"The client id \"%s\" has a session of another user, with "
				"topics that this one may not consume; use another id, or "
				"delete that session.",
				connection->client.id);
	return true;
}

void filters_resume(struct mqtt_session *session)
{
	const struct session *connection = session->connection;
	struct broker *broker = session->broker;
	struct status reason;

	list_each(filter, &session->filters, struct session_filter, link) {
		struct session_recall recall = {.kind = RECALL_SHARED_FILTER,
						.filter = {.pattern = filter->routing.pattern,
							   .group = filter->group,
							   .options = options_of(filter)}};

		if (!may_consume(connection, filter->routing.pattern, &reason) ||
		    (filter->group.length && !group_join(broker, filter, &reason))) {
			log_throttled(broker, &mqtt_sessions_of(broker)->log,
				      session->subscriber.client_hash, LOG_WARNING,
				      "Removed a filter from the MQTT session \"%s\": %s",
				      connection->client.id, reason.detail);
			session_filter_free(filter, true);
		} else if (filter->group.length) {
			connection->events->recalled(connection->context, &recall);
		}
	}
}

bool mqtt_check_filters(const struct session *connection, struct status *status)
{
	list_each(filter, &connection->mqtt->filters, struct session_filter, link)
		if (!may_consume(connection, filter->routing.pattern, status))
			return false;
	return true;
}

/* A filter that is the name of a topic counts as one of its consumers. */
static bool check_max_consumers(const struct broker *broker, struct slice pattern,
				struct status *status)
{
	const struct destination *topic =
		registry_find_permanent(broker->registry, DESTINATION_TOPIC, pattern);
	int64_t limit = topic ? topic->attributes.max_consumers : NO_LIMIT;

	return limit == NO_LIMIT ||
	       topic->consumers + topic_filters_count(&broker->queues->topic_filters, pattern) <
		       (uint64_t)limit ||
	       status_fail(status, STATUS_TOO_MANY_CONSUMERS,
			   "%s has max_consumers = %" PRId64
			   "; close a consumer, or raise the limit.",
			   destination_label(topic).text, limit);
}

static bool admits_new(struct mqtt_session *session, const struct topic_filter_spec *spec,
		       struct status *status)
{
	if (!mqtt_session_backlog(session))
		return status_fail(status, STATUS_UNAVAILABLE,
				   "The session has been deleted; connect again.");
	if (session->filter_count >= LIMIT_MQTT_FILTERS)
		return status_fail(status, STATUS_FULL,
				   "The session has %d filters, which is the limit; remove one, or "
				   "use a wildcard.",
				   LIMIT_MQTT_FILTERS);
	return resources_admit_object(session->broker, status) &&
	       (spec->group.length || check_max_consumers(session->broker, spec->pattern, status));
}

/* NULL if it is refused. */
static struct session_filter *add_new(struct mqtt_session *session,
				      const struct topic_filter_spec *spec, struct status *status)
{
	if (!admits_new(session, spec, status))
		return NULL;

	struct session_filter *filter =
		session_filter_create(session, journal_take_id(&session->broker->journal), spec);

	if (!spec->group.length || group_join(session->broker, filter, status))
		return filter;
	session_filter_free(filter, false);
	return NULL;
}

static void copy_retained(struct mqtt_session *session, const struct topic_filter_spec *spec)
{
	struct filter_match match = {.exists = true, .qos = (uint8_t)spec->options.qos};
	struct buffer ids = {0};

	if (spec->options.subscription_id)
		fields_add_varint(&ids, spec->options.subscription_id);
	match.subscription_ids = buffer_slice(&ids);
	retained_copies_start(&session->broker->sessions->retained_copies,
			      session->subscriber.backlog, spec->pattern, &match);
	buffer_free(&ids);
}

static bool add(struct mqtt_session *session, const struct topic_filter_spec *spec,
		struct status *status)
{
	if (!address_check_single(address_of(spec->pattern), "The topic filter", status) ||
	    !route_check_not_reserved(address_of(spec->pattern), status) ||
	    !may_consume(session->connection, spec->pattern, status))
		return false;

	struct session_filter *known = session_filter_find(session, spec->group, spec->pattern);
	struct session_filter *filter = known ? known : add_new(session, spec, status);
	enum retain_handling handling = spec->options.retain_handling;

	if (!filter)
		return false;
	if (set_options(filter, &spec->options, user_hash_of(session->connection)) &&
	    session->lasts)
		save(filter);
	if (!spec->group.length &&
	    (handling == RETAINED_ALWAYS || (handling == RETAINED_IF_NEW && !known)))
		copy_retained(session, spec);
	return true;
}

/* An unchanged filter may have been added by an earlier connection, and not be durable yet. */
static void answer(struct session *connection, uint64_t changes_before, struct request *request)
{
	if (connection->mqtt->lasts)
		session_answer_when_durable(connection, request);
	else
		session_answer(connection, changes_before, request);
}

void mqtt_add_filter(struct session *connection, const struct topic_filter_spec *spec,
		     struct request *request)
{
	struct mqtt_session *session = mqtt_session_require(connection, request);
	uint64_t changes_before = session_change_count(connection);
	struct status refusal;

	if (session && add(session, spec, &refusal))
		answer(connection, changes_before, request);
	else if (session)
		session_refuse(connection, request, &refusal);
}

void mqtt_remove_filter(struct session *connection, const struct topic_filter_spec *spec,
			struct request *request)
{
	struct mqtt_session *session = mqtt_session_require(connection, request);
	uint64_t changes_before = session_change_count(connection);
	struct status refusal;

	if (!session)
		return;

	struct session_filter *filter = session_filter_find(session, spec->group, spec->pattern);

	if (filter) {
		session_filter_free(filter, true);
		answer(connection, changes_before, request);
		return;
	}
	status_set(&refusal, STATUS_NOT_FOUND, "The session has no such filter.");
	session_refuse(connection, request, &refusal);
}
