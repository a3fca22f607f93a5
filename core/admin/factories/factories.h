/*
 * Operations on the connection factories that the broker stores for its JMS clients. Loop thread.
 */
#pragma once

#include "admin/factories/factory.h"
#include "admin/operation/admin_op.h"

/* With `replace`, omitted attributes return to their defaults, and a missing factory is created. */
void admin_put_factory(struct admin_op *op, struct slice name, struct slice attributes,
		       bool replace, bool *created);
void admin_delete_factory(struct admin_op *op, struct slice name);

const struct factory *admin_view_factory(const struct admin_op *op, struct slice name,
					 struct status *status);

/* The first factory whose name sorts after `name`, or NULL. */
const struct factory *admin_factory_after(const struct admin_op *op, struct slice name);

/* Appends the factory's URL. `host` is the Host header of the request, or NULL. */
void admin_add_factory_url(const struct admin_op *op, const struct factory *factory,
			   const char *host, struct buffer *out);

/*
 * Appends a jndi.properties that binds the factory and each non-temporary destination on which the
 * requester has a right.
 */
void admin_add_jndi(const struct admin_op *op, const struct factory *factory, const char *host,
		    struct buffer *out);

/* Put and delete without auditing or completing `op`, for definitions. */
bool factories_put(const struct admin_op *op, struct slice name, struct slice attributes,
		   bool replace, struct status *status);
void factories_delete(const struct admin_op *op, struct slice name);

/* Load a RECORD_FACTORY, and apply another node's change to one. False if it is damaged. */
bool factories_restore_record(struct admin *admin, const struct record *record);
bool factories_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
void factories_free(struct admin *admin);
