/*
 * Definitions: policies, destinations, durable subscriptions, factories and bridges that are to
 * exist. Loop thread.
 *
 * Applying them creates what is missing and sets the attributes that they name. It deletes nothing.
 */
#pragma once

#include "admin/factories/factory.h"
#include "admin/operation/admin_op.h"
#include "bridge/attributes.h"
#include "broker/attributes/attributes.h"

/* In the order in which they are applied. */
enum definition_kind {
	DEFINITION_POLICY,
	DEFINITION_DESTINATION,
	DEFINITION_SUBSCRIPTION,
	DEFINITION_FACTORY,
	DEFINITION_BRIDGE,
	DEFINITION_KIND_COUNT,
};

extern const char *const definition_kind_names[];

struct definition {
	enum definition_kind kind;
	struct queue_ref ref;    /* a policy, factory or bridge has only the name */
	int scope;               /* of a policy, or -1 */
	struct slice attributes; /* a list of properties */
	struct slice selector;
	bool no_local;
};

/* Room for the values of any schema. */
union attribute_values {
	struct attributes destination;
	struct factory_attributes factory;
	struct bridge_attributes bridge;
};

/* NULL for a subscription. */
const struct schema *definition_schema(enum definition_kind kind);

/* Checks all that can be without a broker. */
bool definition_check(const struct definition *definition, struct status *status);

/* Leaves in the audit trail that the caller has taken all of them. */
void admin_record_definitions_export(const struct admin_op *op);

/* Visits all that is defined now, without passwords. Each lasts for the call. */
void admin_list_definitions(const struct admin_op *op,
			    void (*item)(void *context, const struct definition *definition),
			    void *context);

/* The caller's name when a start applies the file. No user can have it. */
#define DEFINITIONS_FILE_USER "definitions.file"

struct definitions_request {
	const struct definition *items; /* checked, and by kind */
	size_t count;
	bool dry_run;
	bool only_share; /* of this node, after the main slot's owner has tried and applied the rest
			  */
	bool replace;    /* attributes that a definition leaves out are no longer set */

	/* Gets each that differs, as it is (NULL if it is missing) and as it is to be. May be NULL.
	 */
	void (*difference)(void *context, const struct definition *before,
			   const struct definition *after);
	void *context;
};

/* All or none. If one is refused, `*refused` is its index. The caller awaits the journal. */
bool admin_apply_definitions(const struct admin_op *op, const struct definitions_request *order,
			     size_t *refused, struct status *status);
