/*
 * The bounded reader that all binary input goes through. One thread at a time.
 * Its error sticks: after a read past the end, every read gives zero, so a decoder checks once.
 */
#pragma once

#include "base/slice.h"

struct reader {
	struct slice rest;
	bool failed;
};

struct reader reader_of(struct slice bytes);
bool reader_has_more(const struct reader *reader);
void reader_fail(struct reader *reader);

uint8_t reader_byte(struct reader *reader);
struct slice reader_bytes(struct reader *reader, uint64_t length);

/* Reads a varint as fields_add_varint() writes it: seven bits in each byte, lowest first. */
uint64_t reader_varint(struct reader *reader);

/* Reads a varint length, and then that many bytes. */
struct slice reader_sized(struct reader *reader);

/* Reads an unsigned number of `width` bytes, at most eight. */
uint64_t reader_big_endian(struct reader *reader, size_t width);
