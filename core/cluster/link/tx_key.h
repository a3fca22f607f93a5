/*
 * The key by which frames name a transaction: a number that the proxy chose, or an xid. Any thread.
 */
#pragma once

#include "base/fields.h"
#include "broker/session/branch.h"

static inline void tx_key_add_number(struct buffer *key, uint64_t number)
{
	buffer_add_byte(key, 'n');
	fields_add_varint(key, number);
}

static inline void tx_key_add_xid(struct buffer *key, struct xid xid)
{
	buffer_add_byte(key, 'x');
	xid_encode(key, xid);
}

/* False if the key is not an xid. The xid borrows from the key. */
static inline bool tx_key_to_xid(struct slice key, struct xid *xid)
{
	bool is_xid = slice_take_prefix(&key, "x");

	*xid = xid_decode(key);
	return is_xid;
}
