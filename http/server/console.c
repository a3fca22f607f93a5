#include "http/server/console.h"

#include <openssl/sha.h>

#include "base/text.h"
#include "format/base64.h"
#include "http/server/assets.h"
#include "http/server/exchange.h"

#define IMPORT_MAP_TAG "<script type=\"importmap\">"

static const struct asset *find_asset(const char *path)
{
	for (const struct asset *asset = asset_table; asset->path; asset++)
		if (strcmp(asset->path, path) == 0)
			return asset;
	return NULL;
}

bool console_has_file(const char *path)
{
	return find_asset(path);
}

static const char *content_type_of(const char *path)
{
	static const char *const types[][2] = {
		{".html", "text/html; charset=utf-8"},
		{".js", "text/javascript; charset=utf-8"},
		{".css", "text/css; charset=utf-8"},
		{".svg", "image/svg+xml"},
	};
	const char *ending = strrchr(path, '.');

	for (size_t i = 0; ending && i < COUNT_OF(types); i++)
		if (strcmp(ending, types[i][0]) == 0)
			return types[i][1];
	return "text/plain; charset=utf-8";
}

/* An import map has to be inline, so the policy allows that one script by its hash. */
char *console_page_policy(void)
{
	const struct asset *page = find_asset("/index.html");
	const char *tag = page ? strstr(page->start, IMPORT_MAP_TAG) : NULL;
	uint8_t hash[SHA256_DIGEST_LENGTH];
	struct buffer policy = {0};

	assert(tag);

	const char *map = tag + strlen(IMPORT_MAP_TAG);

	SHA256((const uint8_t *)map, strcspn(map, "<"), hash);
	buffer_add_string(&policy, "default-src 'self'; base-uri 'none'; form-action 'none'; "
				   "frame-ancestors 'none'; script-src 'self' 'sha256-");
	base64_encode(&policy, (struct slice){(const char *)hash, sizeof(hash)});
	buffer_add_byte(&policy, '\'');
	return buffer_string(&policy);
}

static void serve_file(struct exchange *exchange)
{
	const struct asset *asset = find_asset(
		strcmp(exchange->target.path, "/") == 0 ? "/index.html" : exchange->target.path);
	struct slice shown = text_excerpt(slice_of(exchange->target.path));
	struct status refusal;

	if (!asset) {
		status_set(&refusal, STATUS_NOT_FOUND,
			   "There is nothing at %.*s; the console is at /, and the API under "
			   "/api/v1. If a proxy passes on a longer path, set http.base_path.",
			   SLICE_ARGS(shown));
		reply_refusal(exchange, &refusal);
		return;
	}
	reply_bytes(exchange, MHD_HTTP_OK, content_type_of(asset->path),
		    (struct slice){asset->start,
				   (size_t)((uintptr_t)asset->end - (uintptr_t)asset->start)});
	reply_header(exchange, "Content-Security-Policy", exchange->server->console_policy);
}

const struct http_route console_route = {"GET", "/", serve_file, .rule.scope = SCOPE_OPEN};
