#include "http/server/request_digest.h"

#include "base/fields.h"
#include "http/server/exchange.h"
#include "http/server/route.h"

/* Takes the value, and adds it in a canonical form. */
static void add_json(struct buffer *out, json_t *value)
{
	char *text = memory_require(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS));

	fields_add_sized(out, slice_of(text));
	free(text);
	json_decref(value);
}

static void add_target(struct buffer *out, const struct exchange *exchange)
{
	fields_add_sized(out, slice_of(exchange->route->path));
	fields_add_varint(out, exchange->target.ref.type);
	fields_add_sized(out, exchange->target.ref.name);
	fields_add_sized(out, exchange->target.ref.subscription);
	fields_add_varint(out, exchange->target.id);
}

/* The URL of a store may have a password in it. */
static bool is_secret(const char *name)
{
	return strstr(name, "password") || strcmp(name, "store.url") == 0;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static void blank_secrets(json_t *value)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		blank_secrets(json_array_get(value, i));
	for (void *member = json_object_iter(value); member;
	     member = json_object_iter_next(value, member)) {
		if (is_secret(json_object_iter_key(member)))
			json_object_iter_set_new(value, member, json_null());
		else
			blank_secrets(json_object_iter_value(member));
	}
}

static void add_input(struct buffer *out, struct buffer *secret, const struct exchange *exchange)
{
	json_t *query = json_copy(exchange->query.object);
	json_t *fields =
		exchange->fields.object ? json_deep_copy(exchange->fields.object) : json_object();

	json_object_del(query, "reason");
	json_object_del(query, "wait");
	json_object_del(fields, "reason");
	add_json(secret, json_incref(fields));
	blank_secrets(fields);
	fields_add_sized(out, slice_of(exchange->route->method));
	add_json(out, query);
	add_json(out, fields);
}

struct request_digest request_digest_of(const struct exchange *exchange)
{
	const struct digest *process_key = &exchange->server->idempotency.digest_key;
	struct buffer request = {0};
	struct buffer passwords = {0};

	add_target(&request, exchange);
	/* An import may be resumed with other options; its lines are compared instead. */
	if (route_key_use(exchange->route) != KEY_NAMES_PROGRESS)
		add_input(&request, &passwords, exchange);

	struct request_digest digest = {
		.request = digest_of(&(struct digest){0}, buffer_slice(&request)),
		.process = digest_of(process_key, SLICE("process")),
	};

	/*
	 * The request serves as a salt, so that two users with one password get different digests.
	 */
	buffer_add(&passwords, (struct slice){(const char *)digest.request.bytes, DIGEST_BYTES});
	digest.passwords = digest_of(process_key, buffer_slice(&passwords));
	buffer_free(&request);
	buffer_free(&passwords);
	return digest;
}

struct slice request_digest_bytes(const struct request_digest *digest)
{
	return (struct slice){(const char *)digest, sizeof(*digest)};
}

bool request_digest_matches(const struct request_digest *digest, struct slice stored)
{
	struct request_digest first = {0};

	slice_copy((char *)&first, slice_prefix(stored, sizeof(first)));
	return digest_equal(&digest->request, &first.request) &&
	       (!digest_equal(&digest->process, &first.process) ||
		digest_equal(&digest->passwords, &first.passwords));
}
