#include "base/blob.h"

struct blob *blob_create(struct slice bytes)
{
	struct blob *blob = memory_allocate(sizeof(*blob) + bytes.length);

	blob->references = 1;
	blob->length = bytes.length;
	slice_copy(blob->data, bytes);
	return blob;
}

struct blob *blob_retain(struct blob *blob)
{
	if (blob)
		blob->references++;
	return blob;
}

void blob_release(struct blob *blob)
{
	if (blob && --blob->references == 0)
		free(blob);
}

struct slice blob_slice(const struct blob *blob)
{
	return blob ? (struct slice){blob->data, blob->length} : (struct slice){0};
}
