/*
 * Definitions: a declarative list of policies, destinations, durable subscriptions, factories,
 * bridges, alerts, groups and users. Loop thread.
 *
 * Applying definitions creates what is missing and sets the attributes that they name. It deletes
 * nothing.
 */
#pragma once

#include "admin/factories/factory.h"
#include "admin/operation/admin_op.h"
#include "alert/attributes.h"
#include "bridge/attributes.h"
#include "broker/attributes/attributes.h"

/* Listed in the order of application. */
enum definition_kind {
	DEFINITION_POLICY,
	DEFINITION_DESTINATION,
	DEFINITION_SUBSCRIPTION,
	DEFINITION_FACTORY,
	DEFINITION_BRIDGE,
	DEFINITION_ALERT,
	DEFINITION_GROUP,
	DEFINITION_USER,
	DEFINITION_KIND_COUNT,
};

extern const char *const definition_kind_names[];

struct definition {
	enum definition_kind kind;
	struct queue_ref ref;    /* only destinations and subscriptions have more than a name */
	int scope;               /* a policy's enum policy_scope, or -1 */
	struct slice attributes; /* a property list */
	struct slice selector;
	bool no_local;
	bool is_auto_created; /* a present destination that no operator has configured */

	/* Of a group or a user. The grants are borrowed. */
	struct rights rights;
	bool keeps_grants;
	const struct password_verifier *verifier; /* as in struct user_change */
};

/* Whether such a definition is a role with grants. Only an admin may see those. */
static inline bool definition_has_rights(enum definition_kind kind)
{
	return kind == DEFINITION_GROUP || kind == DEFINITION_USER;
}

/* Large enough for the values of any kind's schema. */
union attribute_values {
	struct attributes destination;
	struct factory_attributes factory;
	struct bridge_attributes bridge;
	struct alert_attributes alert;
};

/* NULL for a subscription, a group and a user, which have no attributes. */
const struct schema *definition_schema(enum definition_kind kind);

/* Makes every check that does not need a running broker. */
bool definition_check(const struct definition *definition, struct status *status);

/* Records in the audit trail that the requester has exported the definitions. */
void admin_audit_definitions_export(const struct admin_op *op);

/*
 * Visits the current definitions, without passwords, and with groups and users only for an admin.
 * Each is valid only during `item`.
 */
void admin_list_definitions(const struct admin_op *op,
			    void (*item)(void *context, const struct definition *definition),
			    void *context);

/* The principal's name when the definitions file is applied at start-up. No user may have it. */
#define DEFINITIONS_FILE_USER "definitions.file"

struct definitions_request {
	const struct definition *items; /* validated by definition_check(), and sorted by kind */
	size_t count;
	bool dry_run;
	/* The main slot's owner has already validated them all and applied its part. */
	bool only_own_slots;
	bool replace; /* unset the attributes that a definition omits */

	/* Optional. Called for each definition that differs; `before` is NULL if it is new. */
	void (*difference)(void *context, const struct definition *before,
			   const struct definition *after);
	void *context;
};

/*
 * Applies all or none. On failure, `*refused` is the index of the definition at fault. On success
 * the caller awaits the commit.
 */
bool admin_apply_definitions(const struct admin_op *op, const struct definitions_request *request,
			     size_t *refused, struct status *status);
