/*
 * Immutable, reference-counted bytes. Any thread may read a blob; one thread counts references.
 * NULL stands for the empty blob.
 */
#pragma once

#include "base/slice.h"

struct blob {
	size_t references;
	size_t length;
	char data[];
};

NEVER_NULL struct blob *blob_create(struct slice bytes);
struct blob *blob_retain(struct blob *blob);
void blob_release(struct blob *blob);
struct slice blob_slice(const struct blob *blob);
