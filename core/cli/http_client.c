#include "cli/http_client.h"

#include <curl/curl.h>
#include <errno.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/connect.h"
#include "format/url.h"
#include "os/local_socket.h"
#include "os/tls_client.h"

#define API_PATH "/api/v1"

enum {
	HTTP_NO_CONTENT = 204,
	LARGE_BODY_BYTES = 16 * KIB,
	CONTINUE_TIMEOUT_MS = 10000, /* allows for a slow check of the password */
};

struct api_location {
	struct endpoint endpoint;
	struct slice address;   /* as the user wrote it, for the Host header */
	struct slice base_path; /* of a broker behind a reverse proxy */
	bool tls;
};

struct http_transfer {
	const struct http_request *request;
	struct http_response *response;
	struct api_location location;
	struct local_socket_address local; /* used if the request has no URL */
	CURL *curl;
	struct curl_slist *headers;
	bool head_ended; /* all headers of the final response have come */
	bool was_asked_for_certificate;
	int tls_alert;         /* the fatal alert that the server sent, or 0 */
	struct status failure; /* set by a callback that aborts the transfer */
};

static bool parse_location(const char *text, struct api_location *location, struct status *status)
{
	struct url url = url_split(slice_trim(slice_of(text)));

	location->tls = slice_is_any_case(url.scheme, "https");
	/* The refusal does not quote the URL, which may hold a password. */
	if ((url.scheme.data && !location->tls && !slice_is_any_case(url.scheme, "http")) ||
	    strpbrk(text, "@?#"))
		return status_fail(status, STATUS_INVALID,
				   "The URL must be like http://HOST:PORT or https://HOST:PORT, "
				   "with the login in PENSTOCK_USER and PENSTOCK_PASSWORD.");
	while (url.path.length && url.path.data[url.path.length - 1] == '/')
		url.path.length--;
	location->address = url.address;
	if (slice_fits(url.path, SLICE("*" API_PATH)))
		url.path.length -= strlen(API_PATH);
	location->base_path = url.path;
	return url_endpoint(&url, location->tls ? "443" : "80", &location->endpoint, status);
}

static int on_certificate_request(SSL *tls, void *context)
{
	struct http_transfer *transfer = context;

	(void)tls;
	transfer->was_asked_for_certificate = true;
	return 1;
}

static void on_tls_event(const SSL *tls, int event, int alert)
{
	struct http_transfer *transfer = SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls));

	if (event == SSL_CB_READ_ALERT && alert >> 8 == SSL3_AL_FATAL)
		transfer->tls_alert = alert & 0xff;
}

static CURLcode on_tls_context(CURL *curl, void *tls_context, void *context)
{
	struct http_transfer *transfer = context;
	X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(tls_context);
	const char *host = transfer->location.endpoint.host;

	(void)curl;
	/* libcurl's own check would accept an IP address that is only in the common name. */
	if (!X509_VERIFY_PARAM_set1_ip_asc(checks, host) &&
	    !X509_VERIFY_PARAM_set1_host(checks, host, 0))
		return CURLE_OUT_OF_MEMORY;
	SSL_CTX_set_app_data(tls_context, transfer);
	SSL_CTX_set_info_callback(tls_context, on_tls_event);
	SSL_CTX_set_cert_cb(tls_context, on_certificate_request, transfer);
	if (tls_client_load_trust(tls_context, getenv(CA_VARIABLE)))
		return CURLE_OK;
	connect_explain_bad_ca(&transfer->failure);
	return CURLE_SSL_CACERT_BADFILE;
}

static void report_progress(const struct http_request *request, struct slice part)
{
	if (request->progress)
		request->progress(request->context, part);
}

/* An aborted upload lacks its last chunk, so the broker discards what it has received. */
static size_t on_upload(char *room, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;
	const struct http_request *request = transfer->request;
	size_t length = fread(room, 1, size * count, request->upload);

	if (ferror(request->upload)) {
		status_set(&transfer->failure, STATUS_SYSTEM,
			   "Cannot read the file: %s; check its path.", strerror(errno));
		return CURL_READFUNC_ABORT;
	}
	report_progress(request, (struct slice){room, length});
	return length;
}

/* A proxy's login page also comes with 200. The API answers 204 only in place of JSON. */
static bool is_success(const struct http_transfer *transfer)
{
	const char *wanted = transfer->request->media_type;
	unsigned status = transfer->response->status;
	char *content_type = NULL;
	struct slice media_type;
	struct slice parameters;

	if (status == HTTP_NO_CONTENT)
		return strcmp(wanted, JSON_MEDIA_TYPE) == 0;
	curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_TYPE, &content_type);
	slice_cut(slice_of(content_type), ';', &media_type, &parameters);
	return status / 100 == 2 && slice_is_any_case(slice_trim(media_type), wanted);
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;
	struct slice line = slice_trim((struct slice){bytes, size * count});
	struct slice name;
	struct slice value;
	long code = 0;

	if (slice_cut(line, ':', &name, &value) && slice_is_any_case(name, "Next-Cursor"))
		buffer_add(&transfer->response->next_cursor, slice_trim(value));
	if (slice_cut(line, ':', &name, &value) && slice_is_any_case(name, "ETag"))
		buffer_add(&transfer->response->etag, slice_trim(value));
	if (!line.length) {
		curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &code);
		transfer->response->status = (unsigned)code;
		transfer->head_ended = code >= 200;
		transfer->response->is_success = is_success(transfer);
	}
	return size * count;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
	struct http_transfer *transfer = context;
	const struct http_request *request = transfer->request;
	struct slice part = {bytes, size * count};

	if (!request->download || !transfer->response->is_success) {
		buffer_add(&transfer->response->body, part);
	} else if (fwrite(part.data, 1, part.length, request->download) == part.length) {
		report_progress(request, part);
	} else {
		status_set(&transfer->failure, STATUS_SYSTEM,
			   "Cannot write the output: %s; check the disk's free space.",
			   strerror(errno));
		return 0;
	}
	return part.length;
}

/* An empty value removes a header that libcurl would send by itself. */
static void add_header(struct http_transfer *transfer, const char *name, struct slice value)
{
	struct buffer line = {0};

	buffer_printf(&line, "%s%.*s", name, SLICE_ARGS(value));
	transfer->headers =
		memory_require(curl_slist_append(transfer->headers, buffer_string(&line)));
	buffer_free(&line);
}

static void set_connection(struct http_transfer *transfer)
{
	CURL *curl = transfer->curl;

	if (!transfer->request->url)
		curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, transfer->local.path);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, transfer->request->silence_seconds);
	/* Ends a request that has no limit on silence, if the broker's machine has gone. */
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);

	/* on_tls_context() alone decides which authorities are trusted. */
	curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
	curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, transfer);
	curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
}

static void set_target(struct http_transfer *transfer)
{
	const struct api_location *location = &transfer->location;
	struct buffer url = {0};

	buffer_printf(&url, "%s://%.*s%.*s" API_PATH "/%s", location->tls ? "https" : "http",
		      SLICE_ARGS(location->address), SLICE_ARGS(location->base_path),
		      transfer->request->path);
	curl_easy_setopt(transfer->curl, CURLOPT_URL, buffer_string(&url));
	curl_easy_setopt(transfer->curl, CURLOPT_CUSTOMREQUEST, transfer->request->method);
	/* A name such as ".." must not turn the request into one for another resource. */
	curl_easy_setopt(transfer->curl, CURLOPT_PATH_AS_IS, 1L);
	buffer_free(&url);
}

static void set_login(struct http_transfer *transfer)
{
	struct slice token = slice_trim(slice_of(getenv("PENSTOCK_TOKEN")));
	const char *password = getenv("PENSTOCK_PASSWORD");
	const char *user = getenv("PENSTOCK_USER");

	if (token.length) {
		/* A line break in the token would start another header. */
		add_header(transfer, "Authorization: Bearer ",
			   slice_prefix(token, strcspn(token.data, "\r\n")));
	} else if (password) {
		curl_easy_setopt(transfer->curl, CURLOPT_USERNAME, user ? user : "admin");
		curl_easy_setopt(transfer->curl, CURLOPT_PASSWORD, password);
	}
}

static void set_body(struct http_transfer *transfer)
{
	const struct http_request *request = transfer->request;
	CURL *curl = transfer->curl;

	/*
	 * The broker may refuse a request by its headers, and close. libcurl would report the
	 * failed send of a large body in place of that refusal, so it waits for 100 Continue.
	 */
	bool is_large = request->upload || request->body.length > LARGE_BODY_BYTES;

	add_header(transfer, "Expect:", is_large ? SLICE(" 100-continue") : SLICE(""));
	curl_easy_setopt(curl, CURLOPT_EXPECT_100_TIMEOUT_MS, (long)CONTINUE_TIMEOUT_MS);
	if (request->upload) {
		curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_upload);
		curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
		return;
	}
	add_header(transfer, "Content-Type: ", SLICE(JSON_MEDIA_TYPE));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.length ? request->body.data : "");
}

static void prepare(struct http_transfer *transfer)
{
	const struct http_request *request = transfer->request;

	set_connection(transfer);
	set_target(transfer);
	set_body(transfer);
	if (request->url)
		set_login(transfer);
	if (request->idempotency_key)
		add_header(transfer, "Idempotency-Key: ", slice_of(request->idempotency_key));
	if (request->if_match)
		add_header(transfer, "If-Match: ", slice_of(request->if_match));
	if (request->must_be_new)
		add_header(transfer, "If-None-Match: ", SLICE("*"));
	add_header(transfer, "Connection: ", SLICE("close"));
	curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(transfer->curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(transfer->curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(transfer->curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(transfer->curl, CURLOPT_WRITEDATA, transfer);
}

/* libcurl also checks the name, and records no OpenSSL result when that check fails. */
static long verify_result_of(const struct http_transfer *transfer)
{
	long result = X509_V_OK;

	curl_easy_getinfo(transfer->curl, CURLINFO_SSL_VERIFYRESULT, &result);
	if (result != X509_V_OK && result != X509_V_ERR_UNSPECIFIED)
		return result;
	return host_is_address(slice_of(transfer->location.endpoint.host))
		       ? X509_V_ERR_IP_ADDRESS_MISMATCH
		       : X509_V_ERR_HOSTNAME_MISMATCH;
}

/* Why no connection could be made, or NULL if the transfer failed later. */
static const char *connect_failure_of(const struct http_transfer *transfer, CURLcode result)
{
	long error = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_OS_ERRNO, &error);
	if (result == CURLE_COULDNT_CONNECT && error)
		return strerror((int)error);
	if (result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST ||
	    result == CURLE_OPERATION_TIMEDOUT)
		return curl_easy_strerror(result);
	return NULL;
}

static bool was_request_sent(const struct http_transfer *transfer)
{
	long bytes = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_REQUEST_SIZE, &bytes);
	return bytes;
}

/*
 * In TLS 1.3 the client's handshake ends before the server refuses it, so sending the request may
 * fail with the server's alert still unread.
 */
static bool lacks_client_certificate(const struct http_transfer *transfer, CURLcode result)
{
	return transfer->was_asked_for_certificate &&
	       (transfer->tls_alert == SSL_AD_CERTIFICATE_REQUIRED ||
		transfer->tls_alert == SSL_AD_HANDSHAKE_FAILURE ||
		(result == CURLE_SEND_ERROR && !was_request_sent(transfer)));
}

static void explain(const struct http_transfer *transfer, CURLcode result, struct status *status)
{
	const char *host = transfer->location.endpoint.host;
	const char *connect_failure = connect_failure_of(transfer, result);

	if (transfer->failure.code)
		*status = transfer->failure;
	else if (result == CURLE_OPERATION_TIMEDOUT && was_request_sent(transfer) &&
		 transfer->request->silence_seconds)
		status_set(status, STATUS_UNAVAILABLE,
			   "The broker sent nothing for %ld s; check its address and its log, or "
			   "raise " TIMEOUT_VARIABLE ", and look before repeating a change.",
			   transfer->request->silence_seconds);
	else if (connect_failure && transfer->request->url)
		connect_explain_unreachable(&transfer->location.endpoint, connect_failure, status);
	else if (result == CURLE_PEER_FAILED_VERIFICATION)
		tls_client_explain_untrusted(verify_result_of(transfer), host, CA_VARIABLE, status);
	else if (lacks_client_certificate(transfer, result))
		status_set(status, STATUS_UNAVAILABLE,
			   "%s requires a client certificate (tls.require_client_certificate), and "
			   "this command has none; run it on the broker's machine, without --url.",
			   host);
	else if (result == CURLE_SSL_CONNECT_ERROR && transfer->tls_alert)
		status_set(status, STATUS_UNAVAILABLE,
			   "%s refused the TLS handshake: %s; check that the port is the broker's, "
			   "and that any proxy in between allows TLS 1.2 or later.",
			   host, SSL_alert_desc_string_long(transfer->tls_alert));
	else if (result == CURLE_SSL_CONNECT_ERROR)
		tls_client_explain_failed("it closed the connection, or did not answer in TLS",
					  host, status);
	else if (result == CURLE_URL_MALFORMAT)
		status_set(status, STATUS_INVALID,
			   "The URL is malformed; write it like http://HOST:PORT, with no space.");
	else
		status_set(status, STATUS_UNAVAILABLE,
			   "The connection ended before a whole answer came; check that the broker "
			   "is running at that address, and look before repeating a change.");
}

bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status)
{
	struct http_transfer transfer = {
		.request = request, .response = response, .location.address = SLICE("localhost")};

	*response = (struct http_response){0};
	if (request->url ? !parse_location(request->url, &transfer.location, status)
			 : !local_socket_locate(request->directory, &transfer.local, status))
		return false;
	transfer.curl = memory_require(curl_easy_init());
	prepare(&transfer);

	CURLcode result = curl_easy_perform(transfer.curl);
	/* libcurl reports success for a response that is cut off among its headers. */
	bool answered = result == CURLE_OK && transfer.head_ended;

	if (!answered)
		explain(&transfer, result, status);
	curl_easy_cleanup(transfer.curl);
	curl_slist_free_all(transfer.headers);
	if (!request->url)
		close(transfer.local.directory_fd);
	return answered;
}

void http_response_free(struct http_response *response)
{
	buffer_free(&response->body);
	buffer_free(&response->next_cursor);
	buffer_free(&response->etag);
}

bool http_client_host(const char *url, struct endpoint *endpoint, struct status *status)
{
	struct api_location location = {0};
	bool valid = parse_location(url, &location, status);

	*endpoint = location.endpoint;
	return valid;
}
