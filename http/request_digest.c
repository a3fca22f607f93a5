#include "request_digest.h"

#include "base/fields.h"
#include "exchange.h"
#include "routes.h"

/* Takes the value. */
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
	fields_add_varint(out, exchange->place.type);
	fields_add_sized(out, exchange->place.name);
	fields_add_sized(out, exchange->place.subscription);
	fields_add_varint(out, exchange->id);
}

static void add_input(struct buffer *out, struct buffer *secret, const struct exchange *exchange)
{
	json_t *query = json_copy(exchange->query.object);
	json_t *fields = json_object();
	json_t *passwords = json_object();
	const char *name;
	json_t *value;

	json_object_del(query, "reason");
	json_object_del(query, "wait");
	json_object_foreach(exchange->fields.object, name, value) if (strcmp(name, "reason") != 0)
		json_object_set(strstr(name, "password") ? passwords : fields, name, value);
	fields_add_sized(out, slice_of(exchange->route->method));
	add_json(out, query);
	add_json(out, fields);
	add_json(secret, passwords);
}

struct request_digest request_digest_of(const struct exchange *exchange)
{
	const struct digest *process_key = &exchange->server->digest_key;
	struct buffer request = {0};
	struct buffer passwords = {0};

	add_target(&request, exchange);
	/* An import may go on with other options, and is checked by its lines instead. */
	if (route_key_use(exchange->route) != KEY_NAMES_PROGRESS)
		add_input(&request, &passwords, exchange);

	struct request_digest digest = {
		.request = digest_of(&(struct digest){0}, buffer_slice(&request)),
		.process = digest_of(process_key, SLICE("process")),
	};

	/* With the request in it, one password gives each user another digest. */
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
