#include "broker/queue/policy.h"

#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/routing/attribute_checks.h"
#include "broker/queue/routing/forward_loop.h"
#include "broker/queue/routing/virtual_topic.h"
#include "broker/runtime/broker_state.h"
#include "message/mqtt/names.h"

const char *const policy_scope_names[] = {"both", "queue", "topic", NULL};

enum policy_tag {
	TAG_PATTERN = 1,
	TAG_SCOPE,
	TAG_ATTRIBUTES,
	TAG_COUNT,
};

static enum policy_scope scope_of(enum destination_type type)
{
	return type == DESTINATION_QUEUE ? POLICY_FOR_QUEUES : POLICY_FOR_TOPICS;
}

/* Takes the next part, and ranks its specificity. The end of a pattern ranks highest. */
static int next_rank(struct slice *pattern)
{
	struct slice part;

	if (!slice_next_part(pattern, '.', &part))
		return 3;
	return slice_is(part, ">") ? 0 : slice_is(part, "*") ? 1 : 2;
}

static bool is_less_specific(const char *a, const char *b)
{
	for (struct slice left = slice_of(a), right = slice_of(b); left.data || right.data;) {
		int difference = next_rank(&left) - next_rank(&right);

		if (difference)
			return difference < 0;
	}
	return strcmp(a, b) < 0;
}

static int compare_specificity(const void *a, const void *b)
{
	const char *first = (*(struct policy *const *)a)->pattern;
	const char *second = (*(struct policy *const *)b)->pattern;

	return is_less_specific(second, first) - is_less_specific(first, second);
}

static struct policy *policy_by_id(const struct broker *broker, uint64_t id)
{
	return id_map_get(&broker->queues->policies_by_id, id);
}

typedef ARRAY_OF(struct policy *) policy_array;

/* The policies that apply to a destination, least specific first. The caller frees the array. */
static policy_array policies_covering(const struct broker *broker, enum destination_type type,
				      struct slice name)
{
	policy_array covering = {0};
	id_set ids = {0};

	if (!is_broker_queue(type, name))
		name_tree_match_name(&broker->queues->policy_patterns, name, &ids);
	array_each(id, &ids) {
		struct policy *policy = policy_by_id(broker, *id);

		if (policy->scope == POLICY_FOR_BOTH || policy->scope == scope_of(type))
			array_push(&covering, policy);
	}
	array_free(&ids);
	if (covering.count)
		qsort(covering.items, covering.count, sizeof(struct policy *), compare_specificity);
	return covering;
}

static struct attributes in_force(const struct broker *broker, enum destination_type type,
				  struct slice name, const struct blob *own)
{
	policy_array covering = policies_covering(broker, type, name);
	struct attributes attributes = broker->queues->default_attributes;
	struct status unused;

	array_each(policy, &covering) {
		struct slice forward_to = attributes.forward_to;

		schema_set(&destination_schema, &attributes, blob_slice((*policy)->attributes),
			   &unused);
		if (type == DESTINATION_QUEUE && (*policy)->scope == POLICY_FOR_BOTH)
			attributes.forward_to = forward_to;
	}
	array_free(&covering);
	schema_set(&destination_schema, &attributes, blob_slice(own), &unused);
	attributes_yield_default_limits(&attributes);
	if (type == DESTINATION_TOPIC)
		attributes.ordered = attributes.selector_aware = false;
	else
		*attributes.virtual_prefix = '\0';
	return attributes;
}

struct attributes policies_in_force(const struct broker *broker, enum destination_type type,
				    struct slice name)
{
	const struct destination *found = registry_find_permanent(broker->registry, type, name);

	return in_force(broker, type, name, found ? found->own_attributes : NULL);
}

void policies_resolve(struct destination *destination)
{
	struct attributes attributes = in_force(destination->broker, destination->type,
						destination->name, destination->own_attributes);

	destination_set_attributes(destination, &attributes);
}

bool attributes_include(const struct blob *own, const struct attribute *attribute)
{
	struct reader reader = reader_of(blob_slice(own));

	for (struct property property; properties_next(&reader, &property);)
		if (slice_is(property.name, attribute->name))
			return true;
	return false;
}

const struct policy *policies_source(const struct destination *destination,
				     const struct attribute *attribute)
{
	policy_array covering =
		policies_covering(destination->broker, destination->type, destination->name);
	const struct policy *source = NULL;

	array_each(policy, &covering)
		if (attributes_include((*policy)->attributes, attribute) &&
		    !(attribute->type == ATTRIBUTE_FORWARDS &&
		      destination->type == DESTINATION_QUEUE &&
		      (*policy)->scope == POLICY_FOR_BOTH))
			source = *policy;
	array_free(&covering);
	return source;
}

/* Applies the change to a list of own attributes. The caller releases `*changed`. */
static bool merge(const struct blob *present, struct attribute_change change,
		  enum policy_scope scope, struct blob **changed, struct status *status)
{
	struct buffer encoded = {0};
	struct attributes own;

	*changed = NULL;
	schema_init(&destination_schema, &own);
	if (!schema_set(&destination_schema, &own, blob_slice(change.replaces ? NULL : present),
			status) ||
	    !schema_set(&destination_schema, &own, change.properties, status) ||
	    !attribute_checks_run(present, &own, scope, status))
		return false;
	schema_encode(&destination_schema, &own, &encoded);
	if (encoded.length)
		*changed = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);
	return true;
}

/* Whether the attributes are valid for the destination, which is NULL if it does not exist yet. */
static bool can_apply(const struct attributes *attributes, const struct destination *destination,
		      struct status *status)
{
	if (!destination_schema.check(attributes, status))
		return false;

	size_t consumers = !destination          ? 0
			   : destination->remote ? destination->cluster.advertised_consumers
						 : destination->consumers;

	return !attributes->ordered || consumers <= 1 ||
	       status_fail(status, STATUS_TOO_MANY_CONSUMERS,
			   "An ordered queue admits one consumer, and %zu are attached; close the "
			   "others first.",
			   consumers);
}

static bool check_no_loop_from(const struct broker *broker, struct queue_ref ref,
			       const struct attributes *attributes, struct status *status)
{
	struct forward_search search = {.broker = broker,
					.changed = {.type = ref.type, .name = ref.name},
					.changed_forward_to = attributes->forward_to};
	bool valid = !attributes->forward_to.length ||
		     forward_search_check(&search, search.changed, status);

	forward_search_free(&search);
	return valid;
}

struct destination *policies_configure(struct broker *broker, struct queue_ref ref,
				       struct attribute_change change, struct status *status)
{
	struct destination *destination = registry_find(broker->registry, ref.type, ref.name);
	enum policy_scope scope = scope_of(ref.type);
	struct blob *own;

	if ((!destination &&
	     !(ref.type == DESTINATION_QUEUE && virtual_topic_allows_pattern(broker, ref.name)) &&
	     !address_check_single((struct address){.type = ref.type, .name = ref.name},
				   "The destination's name", status)) ||
	    !merge(destination ? destination->own_attributes : NULL, change, scope, &own, status))
		return NULL;

	struct attributes attributes = in_force(broker, ref.type, ref.name, own);

	if (!can_apply(&attributes, destination, status) ||
	    !check_no_loop_from(broker, ref, &attributes, status)) {
		blob_release(own);
		return NULL;
	}
	if (!destination)
		destination = destination_create(broker, ref.type, ref.name, 0);
	blob_release(destination->own_attributes);
	destination->own_attributes = own;
	destination->configured = true;
	destination_set_attributes(destination, &attributes);
	catalog_save_destination(destination);
	return destination;
}

/* Inserts the policy in order of specificity. */
static void insert_policy(struct broker *broker, struct policy *policy)
{
	size_t index = 0;

	while (index < broker->queues->policies.count &&
	       is_less_specific(broker->queues->policies.items[index]->pattern, policy->pattern))
		index++;
	array_insert(&broker->queues->policies, index, policy);
	id_map_put(&broker->queues->policies_by_id, policy->id, policy);
	name_tree_add(&broker->queues->policy_patterns, slice_of(policy->pattern), policy->id);
	registry_note_prefix(
		broker->registry,
		properties_find(blob_slice(policy->attributes), SLICE("virtual_prefix")).text);
}

static void remove_policy(struct broker *broker, const struct policy *policy)
{
	if (!policy)
		return;
	id_map_remove(&broker->queues->policies_by_id, policy->id);
	name_tree_remove(&broker->queues->policy_patterns, slice_of(policy->pattern), policy->id);
	for (size_t i = broker->queues->policies.count; i-- > 0;)
		if (broker->queues->policies.items[i] == policy)
			array_remove(&broker->queues->policies, i);
}

static void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	blob_release(policy->attributes);
	free(policy->pattern);
	free(policy);
}

struct policy *policy_find(const struct broker *broker, struct slice pattern)
{
	const id_set *ids = name_tree_get(&broker->queues->policy_patterns, pattern);

	return ids->count ? policy_by_id(broker, ids->items[0]) : NULL;
}

static bool can_apply_to_each(const destination_array *destinations, struct status *status)
{
	array_each(item, destinations) {
		const struct destination *destination = *item;
		struct attributes attributes =
			in_force(destination->broker, destination->type, destination->name,
				 destination->own_attributes);

		if (!can_apply(&attributes, destination, status)) {
			status_prefix(status, "%s: ", destination_label(destination).text);
			return false;
		}
	}
	return true;
}

/* The pattern itself stands for the destinations that do not exist yet. */
static bool check_no_loops(const struct broker *broker, struct slice pattern,
			   const destination_array *matching, struct status *status)
{
	struct forward_search search = {.broker = broker};
	bool valid = true;

	for (enum destination_type type = DESTINATION_QUEUE; type <= DESTINATION_TOPIC; type++)
		valid = valid &&
			forward_search_check(
				&search, (struct address){.type = type, .name = pattern}, status);
	array_each(destination, matching)
		valid = valid &&
			forward_search_check(&search, destination_address(*destination), status);
	forward_search_free(&search);
	return valid;
}

static bool can_apply_to_all(const struct broker *broker, struct slice pattern,
			     struct status *status)
{
	destination_array matching = registry_match(broker->registry, pattern);
	bool valid = can_apply_to_each(&matching, status) &&
		     check_no_loops(broker, pattern, &matching, status);

	array_free(&matching);
	if (!valid)
		return false;
	/* The pattern itself stands for the destinations that do not exist yet. */
	for (enum destination_type type = DESTINATION_QUEUE; type <= DESTINATION_TOPIC; type++) {
		struct attributes attributes = in_force(broker, type, pattern, NULL);

		if (!can_apply(&attributes, NULL, status))
			return false;
	}
	return true;
}

static void swap(struct broker *broker, const struct policy *out, struct policy *in)
{
	remove_policy(broker, out);
	if (in)
		insert_policy(broker, in);
}

static void resolve_matching(struct broker *broker, struct slice pattern)
{
	destination_array matching = registry_match(broker->registry, pattern);

	array_each(destination, &matching)
		policies_resolve(*destination);
	array_free(&matching);
}

/* Replaces `before` with `after`; either may be NULL. Frees whichever does not stay. */
static bool replace(struct broker *broker, struct slice pattern, struct policy *before,
		    struct policy *after, struct status *status)
{
	swap(broker, before, after);
	if (!can_apply_to_all(broker, pattern, status)) {
		swap(broker, after, before);
		policy_free(after);
		return false;
	}
	resolve_matching(broker, pattern);
	policy_free(before);
	return true;
}

static struct policy *policy_create(uint64_t id, struct slice pattern, enum policy_scope scope,
				    struct blob *attributes)
{
	struct policy *policy = NEW(struct policy);

	*policy = (struct policy){.id = id,
				  .pattern = slice_to_string(pattern),
				  .scope = scope,
				  .attributes = attributes};
	return policy;
}

bool policy_put(struct broker *broker, struct slice pattern, enum policy_scope scope,
		struct attribute_change change, struct status *status)
{
	struct policy *before = policy_find(broker, pattern);
	struct buffer record = {0};
	struct blob *attributes;

	if (!before && broker->queues->policies.count >= LIMIT_POLICIES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "There are %d policies, which is the limit; delete one.",
				   LIMIT_POLICIES);
	if (!name_check_pattern(pattern, status) ||
	    (!before && !mqtt_check_not_filter(pattern, status)) ||
	    !merge(before ? before->attributes : NULL, change, scope, &attributes, status))
		return false;

	uint64_t id = before ? before->id : journal_take_id(&broker->journal);

	if (!replace(broker, pattern, before, policy_create(id, pattern, scope, attributes),
		     status))
		return false;
	fields_put_bytes(&record, TAG_PATTERN, pattern);
	fields_put_number(&record, TAG_SCOPE, scope);
	fields_put_bytes(&record, TAG_ATTRIBUTES, blob_slice(attributes));
	journal_put_record(&broker->journal, RECORD_POLICY, id, buffer_slice(&record));
	buffer_free(&record);
	return true;
}

bool policy_delete(struct broker *broker, struct policy *policy, struct status *status)
{
	uint64_t id = policy->id;

	if (!replace(broker, slice_of(policy->pattern), policy, NULL, status))
		return false;
	journal_delete_record(&broker->journal, RECORD_POLICY, id);
	return true;
}

bool policy_restore(struct broker *broker, const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_SCOPE].number > POLICY_FOR_TOPICS)
		return false;
	insert_policy(broker, policy_create(record->id, field[TAG_PATTERN].bytes,
					    (enum policy_scope)field[TAG_SCOPE].number,
					    blob_create(field[TAG_ATTRIBUTES].bytes)));
	return true;
}

bool policy_apply_remote(struct broker *broker, const struct record *record, bool deleted)
{
	struct policy *before = policy_by_id(broker, record->id);

	remove_policy(broker, before);

	bool intact = deleted || policy_restore(broker, record);
	const struct policy *changed = before ? before : policy_by_id(broker, record->id);

	if (changed)
		resolve_matching(broker, slice_of(changed->pattern));
	policy_free(before);
	return intact;
}

void policies_free(struct broker *broker)
{
	array_each(policy, &broker->queues->policies)
		policy_free(*policy);
	array_free(&broker->queues->policies);
	id_map_free(&broker->queues->policies_by_id);
	name_tree_free(&broker->queues->policy_patterns);
}
