#include "admin/definitions_digest.h"

#include "admin/accounts/account_configuration.h"
#include "admin/alerts/alert_list.h"
#include "admin/bridges/bridges.h"
#include "admin/definitions.h"
#include "base/fields.h"

struct digesting {
	const struct admin_op *op;
	struct buffer encoded;
	struct digest sum;
};

static void encode(const struct admin_op *op, const struct definition *definition,
		   struct buffer *out)
{
	fields_add_varint(out, definition->kind);
	fields_add_varint(out, definition->ref.type);
	fields_add_sized(out, definition->ref.name);
	fields_add_sized(out, definition->ref.subscription);
	fields_add_varint(out, (uint64_t)definition->scope);
	fields_add_sized(out, definition->attributes);
	fields_add_sized(out, definition->selector);
	fields_add_varint(out, definition->no_local);
	rights_encode(&definition->rights, out);
	if (definition->kind == DEFINITION_BRIDGE)
		admin_add_bridge_configuration(op->admin, definition->ref.name, out);
	if (definition->kind == DEFINITION_ALERT)
		alerts_add_configuration(op->admin, definition->ref.name, out);
	if (definition->kind == DEFINITION_USER)
		admin_add_user_configuration(op, definition->ref.name, out);
}

/* Nodes list the definitions in different orders, so their digests are combined by XOR. */
static void add_definition(void *context, const struct definition *definition)
{
	struct digesting *digesting = context;

	if (definition->is_auto_created)
		return;
	digesting->encoded.length = 0;
	encode(digesting->op, definition, &digesting->encoded);

	struct digest digest = digest_of_secret(buffer_slice(&digesting->encoded));

	for (size_t i = 0; i < DIGEST_BYTES; i++)
		digesting->sum.bytes[i] ^= digest.bytes[i];
}

struct digest admin_definitions_digest(const struct admin_op *op)
{
	struct digesting digesting = {.op = op};

	admin_list_definitions(op, add_definition, &digesting);
	buffer_free(&digesting.encoded);
	return digesting.sum;
}
