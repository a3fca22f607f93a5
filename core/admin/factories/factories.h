/*
 * Operations on connection factories, which the broker stores for its clients. Loop thread.
 */
#pragma once

#include "admin/factories/factory.h"
#include "admin/operation/admin_op.h"

/* With `replace`, what `attributes` leaves out returns to its default, and it may be new. */
void admin_put_factory(struct admin_op *op, struct slice name, struct slice attributes,
		       bool replace, bool *created);
void admin_delete_factory(struct admin_op *op, struct slice name);

const struct factory *admin_view_factory(const struct admin_op *op, struct slice name,
					 struct status *status);

/* The first whose name comes after that one, or NULL. */
const struct factory *admin_factory_after(const struct admin_op *op, struct slice name);

/* `host` is the name by which the asker reached this broker, or NULL. */
void admin_add_factory_url(const struct admin_op *op, const struct factory *factory,
			   const char *host, struct buffer *out);

/* Adds a jndi.properties that binds the factory and each lasting destination in reach. */
void admin_add_jndi(const struct admin_op *op, const struct factory *factory, const char *host,
		    struct buffer *out);

bool factories_put(const struct admin_op *op, struct slice name, struct slice attributes,
		   bool replace, struct status *status);
void factories_delete(const struct admin_op *op, struct slice name);

/* For the daemon. */
bool factories_restore_record(struct admin *admin, const struct record *record);
bool factories_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
void factories_free(struct admin *admin);
