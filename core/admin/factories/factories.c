#include "admin/factories/factories.h"

#include <string.h>

#include "base/fields.h"
#include "base/text.h"
#include "broker/broker.h"
#include "broker/queue/destination.h"
#include "format/keywords.h"

enum factory_tag {
	TAG_NAME = 1,
	TAG_ATTRIBUTES,
	TAG_COUNT,
};

static size_t count_before(const struct admin *admin, struct slice name)
{
	size_t count = 0;

	while (count < admin->factories.count &&
	       slice_compare(slice_of(admin->factories.items[count]->name), name) < 0)
		count++;
	return count;
}

static struct factory *find(const struct admin *admin, struct slice name)
{
	size_t index = count_before(admin, name);

	return index < admin->factories.count && slice_is(name, admin->factories.items[index]->name)
		       ? admin->factories.items[index]
		       : NULL;
}

static struct factory *add(struct admin *admin, uint64_t id, struct slice name)
{
	struct factory *factory = NEW(struct factory);

	factory->id = id;
	slice_copy(factory->name, name);
	schema_init(&factory_schema, &factory->attributes);
	array_insert(&admin->factories, count_before(admin, name), factory);
	return factory;
}

static void save(struct journal *journal, const struct factory *factory)
{
	struct buffer attributes = {0};
	struct buffer record = {0};

	schema_encode(&factory_schema, &factory->attributes, &attributes);
	fields_put_bytes(&record, TAG_NAME, slice_of(factory->name));
	fields_put_bytes(&record, TAG_ATTRIBUTES, buffer_slice(&attributes));
	journal_put_record(journal, RECORD_FACTORY, factory->id, buffer_slice(&record));
	buffer_free(&attributes);
	buffer_free(&record);
}

bool factories_restore_record(struct admin *admin, const struct record *record)
{
	struct field field[TAG_COUNT];
	struct status unused;

	return fields_read(blob_slice(record->bytes), field, TAG_COUNT) &&
	       factory_check_name(field[TAG_NAME].bytes, &unused) &&
	       schema_apply(&factory_schema,
			    &add(admin, record->id, field[TAG_NAME].bytes)->attributes,
			    field[TAG_ATTRIBUTES].bytes, &unused);
}

bool factories_apply_remote_change(struct admin *admin, const struct record *record, bool deleted)
{
	for (size_t i = admin->factories.count; i-- > 0;) {
		if (admin->factories.items[i]->id == record->id) {
			free(admin->factories.items[i]);
			array_remove(&admin->factories, i);
		}
	}
	return deleted || factories_restore_record(admin, record);
}

void factories_free(struct admin *admin)
{
	array_each(factory, &admin->factories)
		free(*factory);
	array_free(&admin->factories);
}

const struct factory *admin_view_factory(const struct admin_op *op, struct slice name,
					 struct status *status)
{
	const struct factory *factory = find(op->admin, name);
	struct slice shown = text_excerpt(name);

	if (!factory)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no factory \"%.*s\"; check the name, or create it first.",
			   SLICE_ARGS(shown));
	return factory;
}

const struct factory *admin_factory_after(const struct admin_op *op, struct slice name)
{
	const struct admin *admin = op->admin;
	size_t index = count_before(admin, name) + (find(admin, name) != NULL);

	return index < admin->factories.count ? admin->factories.items[index] : NULL;
}

bool factories_put(const struct admin_op *op, struct slice name, struct slice attributes,
		   bool replace, struct status *status)
{
	struct admin *admin = op->admin;
	struct factory *factory = find(admin, name);
	struct factory_attributes wanted;

	if (factory && !replace)
		wanted = factory->attributes;
	else
		schema_init(&factory_schema, &wanted);
	if (!factory_check_name(name, status) ||
	    !schema_apply(&factory_schema, &wanted, attributes, status))
		return false;
	if (wanted.tls == true && !*wanted.addresses && !*admin->addresses[LISTENER_MESSAGING_TLS])
		return status_fail(status, STATUS_INVALID,
				   "tls is true, and this broker has no port for that; set "
				   "listen.messaging_tls, or give addresses.");
	if (!factory && admin->factories.count == LIMIT_FACTORIES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "There are %d factories, which is the limit; delete one.",
				   LIMIT_FACTORIES);
	if (!factory)
		factory = add(admin, journal_take_id(&admin->broker->journal), name);
	factory->attributes = wanted;
	save(&admin->broker->journal, factory);
	return true;
}

void admin_put_factory(struct admin_op *op, struct slice name, struct slice attributes,
		       bool replace, bool *created)
{
	struct status status;
	const struct factory *found = admin_view_factory(op, name, &status);
	struct factory_attributes before =
		found ? found->attributes : (struct factory_attributes){0};
	bool put = (replace || found) && factories_put(op, name, attributes, replace, &status);

	*created = !found;
	if (put && (!found || !schema_equal(&factory_schema, &before, &found->attributes)))
		admin_op_audit_attributes(
			op, (struct audit_subject){.kind = "factory", .name = name},
			label_of_named("Factory", name).text, *created, attributes);
	admin_op_finish(op, put, &status);
}

void factories_delete(const struct admin_op *op, struct slice name)
{
	struct admin *admin = op->admin;
	size_t index = count_before(admin, name);

	journal_delete_record(&admin->broker->journal, RECORD_FACTORY,
			      admin->factories.items[index]->id);
	free(admin->factories.items[index]);
	array_remove(&admin->factories, index);
}

void admin_delete_factory(struct admin_op *op, struct slice name)
{
	struct status status;
	bool found = admin_view_factory(op, name, &status);

	if (found) {
		admin_op_audit(op, "delete",
			       (struct audit_subject){.kind = "factory", .name = name},
			       "%s was deleted", label_of_named("Factory", name).text);
		factories_delete(op, name);
	}
	admin_op_finish(op, found, &status);
}

/* The host name in a Host header, or an empty slice if it has characters unsafe in a URL. */
static struct slice plain_host(const char *host)
{
	size_t length =
		host ? strspn(host,
			      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-")
		     : 0;

	return length && (!host[length] || host[length] == ':') ? (struct slice){host, length}
								: (struct slice){0};
}

/* The caller frees the result's `text`. */
static struct factory_default_address
own_address_for(const struct admin *admin, const struct factory *factory, const char *host)
{
	struct factory_default_address own = {.tls = *admin->addresses[LISTENER_MESSAGING_TLS] &&
						     factory->attributes.tls};
	struct slice aliases = slice_of(admin->settings->node_aliases);
	struct slice name = plain_host(host);
	struct slice address;
	struct slice others;

	if (admin->cluster) {
		buffer_add(&own.text, cluster_addresses(admin->cluster, own.tls));
		return own;
	}
	for (struct slice alias; !name.length && keywords_next(&aliases, &alias);)
		if (!slice_has(alias, '*') && !slice_has(alias, ':'))
			name = alias;
	slice_cut(slice_of(admin->addresses[own.tls ? LISTENER_MESSAGING_TLS : LISTENER_MESSAGING]),
		  ',', &address, &others);
	/* A client cannot connect to a wildcard address. */
	if (slice_take_prefix(&address, "0.0.0.0") || slice_take_prefix(&address, "[::]"))
		buffer_add(&own.text, name.length ? name : slice_of(admin->host_name));
	buffer_add(&own.text, address);
	return own;
}

void admin_add_factory_url(const struct admin_op *op, const struct factory *factory,
			   const char *host, struct buffer *out)
{
	struct factory_default_address own = own_address_for(op->admin, factory, host);

	factory_add_url(out, factory, &own);
	buffer_free(&own.text);
}

void admin_add_jndi(const struct admin_op *op, const struct factory *factory, const char *host,
		    struct buffer *out)
{
	struct registry *registry = op->admin->broker->registry;
	struct factory_default_address own = own_address_for(op->admin, factory, host);

	factory_add_jndi(out, factory, &own);
	buffer_free(&own.text);
	registry_sort(registry);
	array_each(item, &registry->all) {
		const struct destination *destination = *item;
		struct queue_ref ref = {.type = destination->type, .name = destination->name};
		bool usable = false;

		for (enum right right = 0; right <= RIGHT_OBSERVE; right++)
			usable |= principal_may(op->principal, right, ref);
		if (usable && !destination->owner_session_id && !destination->wildcard)
			factory_add_binding(out, factory, destination_address(destination),
					    destination->type == DESTINATION_TOPIC &&
						    registry_find(registry, DESTINATION_QUEUE,
								  destination->name));
	}
}
