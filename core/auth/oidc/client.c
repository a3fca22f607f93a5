#include "auth/oidc/client.h"

#include <cjose/base64.h>
#include <ctype.h>
#include <openssl/sha.h>

#include "auth/crypto/random.h"
#include "base/limits.h"
#include "base/text.h"
#include "os/file.h"

enum {
	SECRET_CHARACTERS = 40,
};

/* Percent-encodes all but the characters that RFC 3986 leaves unreserved. */
static void add_escaped(struct buffer *out, struct slice text)
{
	for (size_t i = 0; i < text.length; i++) {
		uint8_t byte = (uint8_t)text.data[i];

		if (isalnum(byte) || slice_has(SLICE("-._~"), (char)byte))
			buffer_add_byte(out, byte);
		else
			buffer_printf(out, "%%%02X", byte);
	}
}

static void add_parameter(struct buffer *out, const char *name, struct slice value)
{
	buffer_printf(out, "&%s=", name);
	add_escaped(out, value);
}

/* Adds 64 hexadecimal digits that reveal neither the secret nor its values for other purposes. */
static void add_derived(struct buffer *out, struct slice secret, const char *purpose)
{
	struct digest key = digest_of_secret(secret);
	struct digest derived = digest_of(&key, slice_of(purpose));

	buffer_add_hex(out, digest_slice(&derived));
}

void client_add_nonce(struct buffer *out, struct slice secret)
{
	add_derived(out, secret, "nonce");
}

static void add_code_challenge(struct buffer *out, struct slice secret)
{
	struct buffer verifier = {0};
	struct digest hash;
	char *encoded = NULL;
	size_t length = 0;

	add_derived(&verifier, secret, "verifier");
	digest_require(SHA256((const uint8_t *)verifier.data, verifier.length, hash.bytes));
	if (!cjose_base64url_encode(hash.bytes, DIGEST_BYTES, &encoded, &length, NULL))
		memory_exhausted();
	buffer_add(out, (struct slice){encoded, length});
	free(encoded);
	buffer_free(&verifier);
}

/* The setting may have commas between its scopes, and may leave out `openid`. */
static void add_scopes(struct buffer *out, const char *scopes)
{
	buffer_add_string(out, "&scope=openid");
	for (size_t length; *(scopes += strspn(scopes, ", ")); scopes += length) {
		length = strcspn(scopes, ", ");
		if (slice_is((struct slice){scopes, length}, "openid"))
			continue;
		buffer_add_string(out, "%20");
		add_escaped(out, (struct slice){scopes, length});
	}
}

void client_begin_login(const struct provider *provider, struct slice redirect_uri, bool asks_again,
			struct buffer *secret, struct buffer *url)
{
	struct slice endpoint = provider_text(provider, "authorization_endpoint");

	random_add_text(secret, SECRET_CHARACTERS);
	buffer_printf(url, "%.*s%cresponse_type=code", SLICE_ARGS(endpoint),
		      slice_has(endpoint, '?') ? '&' : '?');
	add_parameter(url, "client_id", slice_of(provider->settings->oidc_client_id));
	add_parameter(url, "redirect_uri", redirect_uri);
	add_scopes(url, provider->settings->oidc_scopes);
	buffer_add_string(url, "&state=");
	add_derived(url, buffer_slice(secret), "state");
	buffer_add_string(url, "&nonce=");
	client_add_nonce(url, buffer_slice(secret));
	buffer_add_string(url, "&code_challenge_method=S256&code_challenge=");
	add_code_challenge(url, buffer_slice(secret));
	buffer_add_string(url, asks_again ? "&prompt=login" : "");
}

bool client_check_response(const struct provider *provider, const struct code_response *response,
			   struct status *status)
{
	struct buffer state = {0};

	add_derived(&state, response->secret, "state");

	bool belongs = slice_equal(buffer_slice(&state), response->state) &&
		       (!response->issuer.data ||
			slice_equal(response->issuer, provider_text(provider, "issuer")));

	buffer_free(&state);
	return belongs ||
	       status_fail(status, STATUS_UNAUTHORIZED,
			   "This login was not begun in this browser tab; log in again.");
}

void client_add_code_form(struct buffer *form, const struct code_response *response)
{
	buffer_add_string(form, "grant_type=authorization_code");
	add_parameter(form, "code", response->code);
	add_parameter(form, "redirect_uri", response->redirect_uri);
	buffer_add_string(form, "&code_verifier=");
	add_derived(form, response->secret, "verifier");
}

void client_add_refresh_form(struct buffer *form, struct slice refresh_token)
{
	buffer_add_string(form, "grant_type=refresh_token");
	add_parameter(form, "refresh_token", refresh_token);
}

/* Basic authentication is the default of OpenID Connect, for a provider that lists no method. */
static bool takes_basic(const struct provider *provider)
{
	const json_t *methods =
		json_object_get(provider->configuration, "token_endpoint_auth_methods_supported");

	for (size_t i = 0; i < json_array_size(methods); i++)
		if (slice_is(slice_of(json_string_value(json_array_get(methods, i))),
			     "client_secret_basic"))
			return true;
	return !json_array_size(methods);
}

static void free_secret(struct buffer *buffer)
{
	if (buffer->data)
		explicit_bzero(buffer->data, buffer->capacity);
	buffer_free(buffer);
}

static void post_form(const struct provider *provider, struct slice form, struct slice secret,
		      struct outbound_call *call)
{
	struct outbound_request request =
		provider_request(provider, provider_text(provider, "token_endpoint").data);
	struct slice client_id = slice_of(provider->settings->oidc_client_id);
	struct buffer body = {0};
	struct buffer user = {0};
	struct buffer password = {0};

	buffer_add(&body, form);
	if (secret.length && takes_basic(provider)) {
		add_escaped(&user, client_id);
		add_escaped(&password, secret);
		request.user = buffer_string(&user);
		request.password = buffer_string(&password);
	} else {
		add_parameter(&body, "client_id", client_id);
		if (secret.length)
			add_parameter(&body, "client_secret", secret);
	}
	request.body = buffer_slice(&body);
	outbound_send(provider->outbound, &request, call);
	free_secret(&body);
	free_secret(&password);
	buffer_free(&user);
}

/* The file is read each time, so a new secret counts without a reload. */
bool client_request_tokens(const struct provider *provider, struct slice form,
			   struct outbound_call *call, struct status *status)
{
	const char *path = provider->settings->oidc_client_secret_file;
	struct buffer secret = {0};
	bool is_read = !*path || file_read_text(path, LIMIT_PASSWORD_BYTES, &secret, status);

	if (is_read)
		post_form(provider, form, slice_trim(buffer_slice(&secret)), call);
	free_secret(&secret);
	return is_read;
}

bool client_is_refused(const json_t *answer, struct status *status)
{
	struct slice error = json_member_text(answer, "error");

	if (!slice_is(error, "invalid_client") && !slice_is(error, "unauthorized_client"))
		return false;
	status_set(status, STATUS_INVALID,
		   "The identity provider refuses the broker as its client (%.*s); check "
		   "oidc.client_id and oidc.client_secret_file.",
		   SLICE_ARGS(error));
	return true;
}
