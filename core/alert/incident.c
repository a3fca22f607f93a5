#include "alert/incident.h"

#include <inttypes.h>

#include "alert/rule.h"
#include "base/fields.h"
#include "base/text.h"
#include "format/quantity.h"

enum incident_tag {
	TAG_ALERT_ID = 1,
	TAG_SLOT,
	TAG_KIND,
	TAG_NAME,
	TAG_SUBSCRIPTION,
	TAG_CAUSE,
	TAG_TEXT,
	TAG_STARTED,
	TAG_ENDED,
	TAG_ANNOUNCED,
	TAG_COUNT,
};

enum {
	TEXT_BYTES = 1024,
	/* A condition that comes back within this time is flapping. It also bounds the damping. */
	FLAP_WINDOW_MS = 10 * 60 * 1000,
	MAX_DOUBLINGS = 16,
};

void incidents_init(struct incidents *incidents, struct broker *broker, uint64_t alert_id,
		    const struct alert_attributes *rule)
{
	*incidents = (struct incidents){.broker = broker, .alert_id = alert_id, .rule = rule};
	list_init(&incidents->all);
	list_init(&incidents->outbox);
}

/*
 * The key is the name, the subscription and the kind, with a NUL after each name. A destination has
 * one incident however its cause changes, but each of a subject's warnings has its own.
 */
static void add_key(struct buffer *out, const struct condition *condition)
{
	buffer_add(out, condition->subject.name);
	buffer_add_byte(out, 0);
	buffer_add(out, condition->subject.subscription);
	buffer_add_byte(out, 0);
	buffer_add_byte(out, (uint8_t)condition->subject.kind);
	if (!subject_is_destination(condition->subject.kind))
		buffer_add(out, condition->cause);
}

static struct incident *add(struct incidents *incidents, const struct condition *condition,
			    struct slice key)
{
	struct incident *incident = memory_zeroed(1, sizeof(*incident) + key.length);

	slice_copy(incident->key, key);
	incident->named.name = (struct slice){incident->key, key.length};
	incident->subject = condition->subject;
	incident->subject.name.data = incident->key;
	incident->subject.subscription.data = incident->key + condition->subject.name.length + 1;
	incident->slot = condition->slot;
	incident->missing_since_ms = NEVER_MS;
	name_map_put(&incidents->by_key, &incident->named);
	list_append(&incidents->all, &incident->link);
	return incident;
}

static struct incident *find(struct incidents *incidents, const struct condition *condition,
			     bool may_add)
{
	struct buffer key = {0};

	add_key(&key, condition);

	struct incident *incident =
		name_map_find(&incidents->by_key, buffer_slice(&key), struct incident);

	if (!incident && may_add)
		incident = add(incidents, condition, buffer_slice(&key));
	buffer_free(&key);
	return incident;
}

static void save(struct incidents *incidents, const struct incident *incident)
{
	struct buffer record = {0};

	fields_put_number(&record, TAG_ALERT_ID, incidents->alert_id);
	fields_put_number(&record, TAG_SLOT, incident->slot);
	fields_put_number(&record, TAG_KIND, incident->subject.kind);
	fields_put_bytes(&record, TAG_NAME, incident->subject.name);
	fields_put_bytes(&record, TAG_SUBSCRIPTION, incident->subject.subscription);
	fields_put_bytes(&record, TAG_CAUSE, slice_of(incident->cause));
	fields_put_bytes(&record, TAG_TEXT, slice_of(incident->text));
	fields_put_number(&record, TAG_STARTED, (uint64_t)incident->started_ms);
	fields_put_number(&record, TAG_ENDED, (uint64_t)incident->ended_ms);
	fields_put_number(&record, TAG_ANNOUNCED, incident->is_announced);
	journal_put_record(&incidents->broker->journal, RECORD_ALERT_INCIDENT, incident->id,
			   buffer_slice(&record));
	buffer_free(&record);
}

void incident_delete_record(struct incidents *incidents, struct incident *incident)
{
	if (incident->id)
		journal_delete_record(&incidents->broker->journal, RECORD_ALERT_INCIDENT,
				      incident->id);
	incident->id = 0;
}

static void update_outbox(struct incidents *incidents, struct incident *incident)
{
	int64_t now_ms = broker_steady_ms(incidents->broker);
	bool is_owed = incident->phase == INCIDENT_RESOLVED ||
		       (incident->phase == INCIDENT_FIRING && !incident->is_announced);

	if (incident->is_being_sent || is_owed == link_listed(&incident->in_outbox))
		return;
	if (!is_owed) {
		link_remove(&incident->in_outbox);
		return;
	}
	if (list_empty(&incidents->outbox))
		incidents->first_change_ms = now_ms;
	incidents->last_change_ms = now_ms;
	list_append(&incidents->outbox, &incident->in_outbox);
}

static void set_phase(struct incidents *incidents, struct incident *incident,
		      enum incident_phase phase)
{
	incidents->firing_count -= incident->phase == INCIDENT_FIRING;
	incidents->firing_count += phase == INCIDENT_FIRING;
	incident->phase = phase;
	update_outbox(incidents, incident);
}

static void set_words(struct incident *incident, struct slice cause, struct slice text)
{
	free(incident->cause);
	free(incident->text);
	incident->cause = slice_to_string(cause);
	incident->text = slice_to_string(text_prefix(text, TEXT_BYTES));
}

/* The text is one line, even if it quotes an operator's reason or another broker's error. */
static void describe(const struct incidents *incidents, struct incident *incident,
		     const struct condition *condition)
{
	struct buffer text = {0};
	struct buffer line = {0};

	if (condition->depth && rule_has_threshold(incidents->rule)) {
		buffer_printf(&text, "It holds %" PRIu64 " message%s, the oldest for ",
			      condition->depth, condition->depth == 1 ? "" : "s");
		quantity_add_duration(&text, MAX(condition->age_ms, 0));
		buffer_add_string(&text, ". ");
	}
	if (condition->finding)
		finding_add_sentence(&text, condition->finding);
	buffer_add(&text, condition->detail);
	text_add_printable(&line, buffer_slice(&text));
	set_words(incident, condition->cause, buffer_slice(&line));
	buffer_free(&text);
	buffer_free(&line);
}

static int64_t wall_ms_of(const struct broker *broker, int64_t steady_ms)
{
	return broker_now_ms(broker) - (broker_steady_ms(broker) - steady_ms);
}

static void fire(struct incidents *incidents, struct incident *incident,
		 const struct condition *condition)
{
	/* One that is resolved, but not known to be, just goes on. */
	if (incident->phase == INCIDENT_PENDING) {
		incident->id = journal_take_id(&incidents->broker->journal);
		incident->started_ms = wall_ms_of(incidents->broker, incident->seen_since_ms);
	}
	incident->ended_ms = 0;
	describe(incidents, incident, condition);
	set_phase(incidents, incident, INCIDENT_FIRING);
	save(incidents, incident);
}

void incidents_observe(struct incidents *incidents, const struct condition *condition)
{
	bool has_room = incidents->by_key.count < MAX_INCIDENTS ||
			!subject_is_destination(condition->subject.kind);
	struct incident *incident = find(incidents, condition, has_room);
	int64_t now_ms = broker_steady_ms(incidents->broker);

	if (!incident)
		return;
	incident->is_seen = true;
	incident->is_restored = false;
	incident->missing_since_ms = NEVER_MS;
	if (incident->phase == INCIDENT_QUIET) {
		incident->seen_since_ms = now_ms;
		set_phase(incidents, incident, INCIDENT_PENDING);
	}
	if (incident->phase == INCIDENT_RESOLVED ||
	    (incident->phase == INCIDENT_PENDING &&
	     now_ms - incident->seen_since_ms >= incidents->rule->for_ms))
		fire(incidents, incident, condition);
	else if (incident->phase == INCIDENT_FIRING)
		describe(incidents, incident, condition);
}

void incidents_keep(struct incidents *incidents, const struct condition *condition)
{
	struct incident *incident = find(incidents, condition, false);

	if (incident && incident->phase == INCIDENT_FIRING) {
		incident->is_seen = true;
		incident->missing_since_ms = NEVER_MS;
	}
}

/* The wait doubles with each recurrence, so a condition that flaps comes to stay firing. */
static int64_t clear_after_ms(const struct incidents *incidents, const struct incident *incident)
{
	int64_t clear_ms = incidents->rule->clear_ms;

	return MAX(clear_ms,
		   MIN(clear_ms << MIN(incident->recurrences, MAX_DOUBLINGS), FLAP_WINDOW_MS));
}

static void make_quiet(struct incidents *incidents, struct incident *incident)
{
	incident_delete_record(incidents, incident);
	incident->is_announced = false;
	incident->recurrences++;
	incident->missing_since_ms = broker_steady_ms(incidents->broker);
	set_phase(incidents, incident, INCIDENT_QUIET);
}

void incident_review(struct incidents *incidents, struct incident *incident, bool is_muted)
{
	int64_t now_ms = broker_steady_ms(incidents->broker);

	if (incident->is_seen) {
		incident->is_seen = false;
		return;
	}
	incident->missing_since_ms = MIN(incident->missing_since_ms, now_ms);

	int64_t missing_ms = now_ms - incident->missing_since_ms;

	if (incident->phase == INCIDENT_PENDING)
		set_phase(incidents, incident, INCIDENT_QUIET);
	if (incident->phase == INCIDENT_FIRING &&
	    missing_ms >= clear_after_ms(incidents, incident)) {
		incident->ended_ms = wall_ms_of(incidents->broker, incident->missing_since_ms);
		set_phase(incidents, incident, INCIDENT_RESOLVED);
		save(incidents, incident);
	}
	if (incident->phase == INCIDENT_RESOLVED && is_muted && !incident->is_announced &&
	    !incident->is_being_sent)
		make_quiet(incidents, incident);
	else if (incident->phase == INCIDENT_QUIET &&
		 (!incident->recurrences || missing_ms >= FLAP_WINDOW_MS ||
		  incidents->by_key.count >= MAX_INCIDENTS))
		incident_free(incidents, incident);
}

void incident_requeue(struct incidents *incidents, struct incident *incident)
{
	link_remove(&incident->in_outbox);
	incident->is_being_sent = false;
	update_outbox(incidents, incident);
}

/* If the condition has come back while its resolution was sent, the next sweep starts afresh. */
void incident_confirm(struct incidents *incidents, struct incident *incident)
{
	if (incident->is_announced) {
		make_quiet(incidents, incident);
	} else {
		incident->is_announced = true;
		save(incidents, incident);
	}
	incident_requeue(incidents, incident);
}

void incident_free(struct incidents *incidents, struct incident *incident)
{
	incidents->firing_count -= incident->phase == INCIDENT_FIRING;
	name_map_remove(&incidents->by_key, &incident->named);
	link_remove(&incident->link);
	link_remove(&incident->in_outbox);
	free(incident->cause);
	free(incident->text);
	free(incident);
}

bool incident_record_owner(const struct record *record, uint64_t *alert_id, unsigned *slot)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_SLOT].number >= SLOT_COUNT || field[TAG_KIND].number >= SUBJECT_KIND_COUNT)
		return false;
	*alert_id = field[TAG_ALERT_ID].number;
	*slot = (unsigned)field[TAG_SLOT].number;
	return true;
}

void incident_restore(struct incidents *incidents, const struct record *record)
{
	struct field field[TAG_COUNT];

	fields_read(blob_slice(record->bytes), field, TAG_COUNT);

	struct condition condition = {.subject = {.kind = (enum subject_kind)field[TAG_KIND].number,
						  .name = field[TAG_NAME].bytes,
						  .subscription = field[TAG_SUBSCRIPTION].bytes},
				      .slot = (unsigned)field[TAG_SLOT].number,
				      .cause = field[TAG_CAUSE].bytes};
	struct incident *incident = find(incidents, &condition, true);

	incident->id = record->id;
	incident->started_ms = (int64_t)field[TAG_STARTED].number;
	incident->ended_ms = (int64_t)field[TAG_ENDED].number;
	incident->is_announced = field[TAG_ANNOUNCED].number;
	incident->is_restored = true;
	set_words(incident, condition.cause, field[TAG_TEXT].bytes);
	set_phase(incidents, incident, incident->ended_ms ? INCIDENT_RESOLVED : INCIDENT_FIRING);
}
