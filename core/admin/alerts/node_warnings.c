#include "admin/alerts/node_warnings.h"

#include "admin/server/nodes.h"
#include "admin/server/warnings.h"
#include "base/fields.h"
#include "broker/queue/resources.h"

/* A record repeats TAG_WARNING, whose bytes have the other tags. */
enum warning_tag {
	TAG_WARNING = 1,
	TAG_CODE,
	TAG_SUBJECT,
	TAG_DETAIL,
	TAG_COUNT,
};

struct condition_visitor {
	void (*visit)(void *context, const struct condition *condition);
	void *context;
};

static struct condition condition_of(struct slice code, struct slice subject, struct slice detail)
{
	return (struct condition){
		.subject = {.kind = subject_kind_of_warning(code), .name = subject},
		.slot = MAIN_SLOT,
		.cause = code,
		.needs_attention = true,
		.detail = detail};
}

static void visit_warning(void *context, const struct admin_warning *warning)
{
	const struct condition_visitor *visitor = context;
	struct condition condition =
		condition_of(slice_of(warning->code), warning->subject, slice_of(warning->detail));

	visitor->visit(visitor->context, &condition);
}

static void visit_finding(const struct condition_visitor *visitor, const struct finding *finding)
{
	struct buffer detail = {0};

	finding_add_sentence(&detail, finding);

	struct condition condition = condition_of(slice_of(cause_names[finding->cause]), SLICE(""),
						  buffer_slice(&detail));

	visitor->visit(visitor->context, &condition);
	buffer_free(&detail);
}

/* The warnings, and the findings that concern the whole broker. */
static void visit_own(const struct admin *admin, struct condition_visitor visitor)
{
	const struct broker *broker = admin->broker;
	const struct pause *pause = &broker->queues->pause;

	admin_list_warnings(admin, visit_warning, &visitor);
	if (resources_disk_is_full(broker, 0))
		visit_finding(&visitor, &(struct finding){.cause = CAUSE_DISK_LOW});
	if (!resources_have_room(broker, 1))
		visit_warning(&visitor,
			      &(struct admin_warning){
				      .code = cause_names[CAUSE_MEMORY_LOW],
				      .detail =
					      "The broker is at its limit on memory, so sends to "
					      "backlogs wait; consume or purge messages, or raise "
					      "limits.memory_bytes."});
	if (pause->scope)
		visit_finding(&visitor,
			      &(struct finding){.cause = CAUSE_PAUSED,
						.for_ms = admin_now_ms(admin) - pause->at_ms,
						.pause = pause});
}

struct warnings_encoding {
	struct buffer record;
	struct buffer keys;
};

static void encode(void *context, const struct condition *condition)
{
	struct warnings_encoding *encoding = context;
	struct buffer warning = {0};

	/* Which nodes are down is for the reporting node to judge. */
	if (condition->subject.kind == SUBJECT_NODE)
		return;
	fields_put_bytes(&warning, TAG_CODE, condition->cause);
	fields_put_bytes(&warning, TAG_SUBJECT, condition->subject.name);
	buffer_add(&encoding->keys, buffer_slice(&warning));
	fields_put_bytes(&warning, TAG_DETAIL, condition->detail);
	fields_put_bytes(&encoding->record, TAG_WARNING, buffer_slice(&warning));
	buffer_free(&warning);
}

/* A detail may count the time that passes, so only a change of codes or subjects is stored. */
void node_warnings_publish(struct node_warnings *warnings, const struct admin *admin)
{
	struct warnings_encoding encoding = {0};
	struct journal *journal = &admin->broker->journal;

	if (!admin->cluster || journal->store->health.state == STORE_AWAY)
		return;
	visit_own(admin, (struct condition_visitor){.visit = encode, .context = &encoding});
	if (!warnings->has_stored_own ||
	    !slice_equal(buffer_slice(&encoding.keys), buffer_slice(&warnings->own_keys))) {
		uint64_t id = cluster_own_index(admin->cluster);

		if (encoding.record.length)
			journal_put_record(journal, RECORD_NODE_WARNINGS, id,
					   buffer_slice(&encoding.record));
		else
			journal_delete_record(journal, RECORD_NODE_WARNINGS, id);
		warnings->has_stored_own = true;
	}
	buffer_free(&warnings->own_keys);
	warnings->own_keys = encoding.keys;
	buffer_free(&encoding.record);
}

/* Of a node that is away, only what it has on its disk is still true. */
static void visit_stored(struct slice record, bool is_away, struct condition_visitor visitor)
{
	struct reader reader = reader_of(record);
	struct field field[TAG_COUNT];

	for (struct field warning; fields_next(&reader, &warning);) {
		if (warning.tag != TAG_WARNING || !fields_read(warning.bytes, field, TAG_COUNT))
			continue;

		struct condition condition = condition_of(
			field[TAG_CODE].bytes, field[TAG_SUBJECT].bytes, field[TAG_DETAIL].bytes);

		if (!is_away || condition.subject.kind == SUBJECT_CERTIFICATE)
			visitor.visit(visitor.context, &condition);
	}
}

void node_warnings_each(const struct node_warnings *warnings, const struct admin *admin,
			void (*visit)(void *context, const struct condition *condition),
			void *context)
{
	struct condition_visitor visitor = {.visit = visit, .context = context};
	struct node_view node;

	visit_own(admin, visitor);
	for (size_t i = 0; admin->cluster && admin_view_node(admin, i, &node); i++)
		if (node.node_index < MAX_NODES &&
		    node.node_index != cluster_own_index(admin->cluster))
			visit_stored(blob_slice(warnings->by_node[node.node_index]),
				     node.state >= NODE_UNREACHABLE, visitor);
}

bool node_warnings_load(struct node_warnings *warnings, const struct record *record, bool deleted)
{
	if (record->id >= MAX_NODES)
		return false;
	blob_release(warnings->by_node[record->id]);
	warnings->by_node[record->id] = deleted ? NULL : blob_create(blob_slice(record->bytes));
	return true;
}

void node_warnings_free(struct node_warnings *warnings)
{
	for (size_t i = 0; i < MAX_NODES; i++)
		blob_release(warnings->by_node[i]);
	buffer_free(&warnings->own_keys);
}
