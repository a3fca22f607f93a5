/*
 * The compact form in which entries wait in memory. Loop thread.
 *
 * Neighbours in a queue are much alike, so each entry is written as its differences from the one
 * before it. An ordinary entry takes two to four bytes. A pack holds pointers, and is never stored.
 */
#pragma once

#include "base/buffer.h"
#include "message/entry.h"

/*
 * Both work on the entries[i] for which bit i of `present` is set. The position of entries[i] is
 * `first_position` + i.
 *
 * Packing frees the entries, and their references to provenance pass to the pack. Unpacking takes
 * those back, so each pack must be unpacked exactly once.
 */
void entries_pack(struct entry *const *entries, uint64_t present, struct buffer *pack);
void entries_unpack(struct slice pack, uint64_t present, uint64_t first_position,
		    struct entry **entries);
