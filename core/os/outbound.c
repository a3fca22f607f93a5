#include "os/outbound.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/array.h"
#include "base/version.h"
#include "format/keywords.h"
#include "os/worker.h"

enum {
	/* libcurl wakes for its own timers, and outbound_send() wakes it too. */
	LONGEST_POLL_MS = 60000,
	SMTP_CODE_DIGITS = 3,
};

/* The thread owns a transfer, except for `call`, from its start until it is finished. */
struct outbound_transfer {
	struct link link;
	struct outbound_call *call; /* NULL once abandoned */
	CURL *curl;
	struct curl_slist *headers;
	struct curl_slist *recipients;
	ARRAY_OF(int) mail_fds; /* duplicates of the sockets; see on_mail_trace() */
	const struct curl_slist *next_recipient;
	const char *asked_recipient; /* while the answer to its RCPT is awaited */
	struct buffer refused_recipients;
	struct buffer sent;
	size_t sent_bytes;
	struct buffer received;
	size_t max_received_bytes;
	bool is_cut_short;
	CURLcode result;
	char error[CURL_ERROR_SIZE];
};

struct outbound {
	int wake_fd;
	struct worker *worker; /* NULL until the first request */
	struct link work;      /* the worker's only item, which lasts until outbound_free() */
	CURLM *multi;
	struct list running;  /* the thread's own */
	pthread_mutex_t lock; /* guards the members below */
	struct list waiting;
	struct list finished;
	bool stopping;
};

/* False if the URL lacks that part, or if it does not fit. */
static bool copy_part(CURLU *url, CURLUPart part, char *to, size_t size)
{
	char *text = NULL;
	bool fits = !curl_url_get(url, part, &text, 0) && strlen(text) < size;

	*slice_copy(to, slice_of(fits ? text : "")) = '\0';
	curl_free(text);
	return fits;
}

/* libcurl has normalised an address by now, and never asks a name server for localhost. */
static bool names_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return strcmp(host, "[::1]") == 0 || slice_is_any_case(slice_of(host), "localhost");
}

bool outbound_parse_url(const char *url, struct outbound_target *target)
{
	static const char *const schemes[] = {"http", "https", "smtp", "smtps", NULL};
	CURLU *parsed = memory_require(curl_url());
	char *user = NULL;

	*target = (struct outbound_target){0};

	bool is_valid =
		!curl_url_set(parsed, CURLUPART_URL, url, 0) &&
		copy_part(parsed, CURLUPART_SCHEME, target->scheme, sizeof(target->scheme)) &&
		keywords_find(schemes, slice_of(target->scheme)) >= 0 &&
		copy_part(parsed, CURLUPART_HOST, target->host, sizeof(target->host));

	copy_part(parsed, CURLUPART_PORT, target->port, sizeof(target->port));
	target->has_login = !curl_url_get(parsed, CURLUPART_USER, &user, 0);
	target->is_mail = slice_fits(slice_of(target->scheme), SLICE("smtp*"));
	target->is_tls = slice_fits(slice_of(target->scheme), SLICE("*s"));
	target->is_loopback = names_loopback(target->host);
	curl_free(user);
	curl_url_cleanup(parsed);
	return is_valid;
}

static size_t on_send(char *to, size_t size, size_t count, void *context)
{
	struct outbound_transfer *transfer = context;
	size_t bytes = MIN(size * count, transfer->sent.length - transfer->sent_bytes);

	slice_copy(to, (struct slice){transfer->sent.data + transfer->sent_bytes, bytes});
	transfer->sent_bytes += bytes;
	return bytes;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives it its type
static size_t on_receive(char *data, size_t size, size_t count, void *context)
{
	struct outbound_transfer *transfer = context;
	size_t bytes = MIN(size * count, transfer->max_received_bytes - transfer->received.length);

	buffer_add(&transfer->received, (struct slice){data, bytes});
	transfer->is_cut_short = bytes < size * count;
	return bytes;
}

static struct curl_slist *list_of(const char *const *items)
{
	struct curl_slist *list = NULL;

	for (; items && *items; items++)
		list = memory_require(curl_slist_append(list, *items));
	return list;
}

static int on_mail_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
	struct outbound_transfer *transfer = context;
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	(void)purpose;
	if (copy < 0)
		return CURL_SOCKOPT_ERROR;
	array_push(&transfer->mail_fds, copy);
	return CURL_SOCKOPT_OK;
}

/* libcurl does not report which recipients were refused, so this follows the dialogue. */
static void note_refusal(struct outbound_transfer *transfer, curl_infotype type, struct slice line)
{
	struct buffer *refused = &transfer->refused_recipients;

	if (type == CURLINFO_HEADER_OUT && transfer->next_recipient &&
	    slice_fits(line, SLICE("RCPT TO:*"))) {
		transfer->asked_recipient = transfer->next_recipient->data;
		transfer->next_recipient = transfer->next_recipient->next;
	} else if (type == CURLINFO_HEADER_IN && transfer->asked_recipient) {
		int64_t code;

		if (slice_to_i64(slice_prefix(line, SMTP_CODE_DIGITS), &code) && code / 100 != 2)
			buffer_printf(refused, "%s%s (%d)", refused->length ? ", " : "",
				      transfer->asked_recipient, (int)code);
		transfer->asked_recipient = NULL;
	}
}

/*
 * libcurl blocks for up to two minutes until a mail server answers QUIT, which would hold up all
 * other requests. That answer means nothing, so end the input as soon as QUIT is sent.
 */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives it its type
static int on_mail_trace(CURL *curl, curl_infotype type, char *data, size_t size, void *context)
{
	struct outbound_transfer *transfer = context;

	(void)curl;
	note_refusal(transfer, type, (struct slice){data, size});
	if (type == CURLINFO_HEADER_OUT && slice_is((struct slice){data, size}, "QUIT\r\n"))
		array_each(fd, &transfer->mail_fds)
			shutdown(*fd, SHUT_RD);
	return 0;
}

static void set_mail(struct outbound_transfer *transfer, const struct outbound_request *request)
{
	static const long uses_of_tls[] = {[STARTTLS_IF_OFFERED] = CURLUSESSL_TRY,
					   [STARTTLS_ALWAYS] = CURLUSESSL_ALL,
					   [STARTTLS_NEVER] = CURLUSESSL_NONE};
	CURL *curl = transfer->curl;

	transfer->next_recipient = transfer->recipients = list_of(request->mail_to);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
	curl_easy_setopt(curl, CURLOPT_USE_SSL, uses_of_tls[request->starttls]);
	curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, on_mail_socket);
	curl_easy_setopt(curl, CURLOPT_SOCKOPTDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, on_mail_trace);
	curl_easy_setopt(curl, CURLOPT_DEBUGDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
	curl_easy_setopt(curl, CURLOPT_MAIL_FROM, request->mail_from);
	curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, transfer->recipients);
	curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
	curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
	curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_send);
	curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
}

static void set_http(struct outbound_transfer *transfer, const struct outbound_request *request)
{
	CURL *curl = transfer->curl;

	/* An empty Expect header keeps libcurl from waiting for leave to send a body. */
	transfer->headers = memory_require(curl_slist_append(list_of(request->headers), "Expect:"));
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "Penstock/" PENSTOCK_VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
	if (!transfer->sent.length)
		return;
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->sent.length);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->sent.data);
}

static struct outbound_transfer *transfer_create(const struct outbound_request *request)
{
	struct outbound_transfer *transfer = NEW(struct outbound_transfer);
	CURL *curl = transfer->curl = memory_require(curl_easy_init());
	struct outbound_target target;

	buffer_add(&transfer->sent, request->body);
	transfer->max_received_bytes = request->max_answer_bytes;
	curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->error);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
	/* Otherwise a timeout waits for a name server that hangs, and so holds up the others. */
	curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
	/* Closing an idle SMTP connection waits for the server, so none is kept. */
	curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
	curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
	curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_receive);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	if (request->ca_file && *request->ca_file) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	if (outbound_parse_url(request->url, &target) && target.is_loopback)
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	(request->mail_to ? set_mail : set_http)(transfer, request);
	return transfer;
}

static void transfer_free(struct outbound_transfer *transfer)
{
	link_remove(&transfer->link);
	curl_easy_cleanup(transfer->curl);
	curl_slist_free_all(transfer->headers);
	curl_slist_free_all(transfer->recipients);
	array_each(fd, &transfer->mail_fds)
		close(*fd);
	array_free(&transfer->mail_fds);
	buffer_free(&transfer->refused_recipients);
	buffer_free(&transfer->sent);
	buffer_free(&transfer->received);
	free(transfer);
}

static void finish(struct outbound *outbound, struct outbound_transfer *transfer, CURLcode result)
{
	transfer->result = result;
	pthread_mutex_lock(&outbound->lock);
	list_move_last(&outbound->finished, &transfer->link);
	pthread_mutex_unlock(&outbound->lock);
	eventfd_write(outbound->wake_fd, 1);
}

/* False once the thread should end. */
static bool start_waiting(struct outbound *outbound)
{
	pthread_mutex_lock(&outbound->lock);
	list_each(transfer, &outbound->waiting, struct outbound_transfer, link) {
		list_move_last(&outbound->running, &transfer->link);
		if (curl_multi_add_handle(outbound->multi, transfer->curl))
			memory_exhausted();
	}
	bool stopping = outbound->stopping;
	pthread_mutex_unlock(&outbound->lock);
	return !stopping;
}

static void run_transfers(void *context, struct list *unused)
{
	struct outbound *outbound = context;
	int count;

	(void)unused;
	while (start_waiting(outbound)) {
		curl_multi_perform(outbound->multi, &count);
		for (CURLMsg *ended; (ended = curl_multi_info_read(outbound->multi, &count));) {
			CURLcode result = ended->data.result;
			struct outbound_transfer *transfer;

			curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &transfer);
			curl_multi_remove_handle(outbound->multi, transfer->curl);
			finish(outbound, transfer, result);
		}
		curl_multi_poll(outbound->multi, NULL, 0, LONGEST_POLL_MS, NULL);
	}
}

struct outbound *outbound_create(int wake_fd)
{
	struct outbound *outbound = NEW(struct outbound);

	outbound->wake_fd = wake_fd;
	pthread_mutex_init(&outbound->lock, NULL);
	list_init(&outbound->running);
	list_init(&outbound->waiting);
	list_init(&outbound->finished);
	return outbound;
}

void outbound_free(struct outbound *outbound)
{
	struct list unused;

	if (!outbound)
		return;
	pthread_mutex_lock(&outbound->lock);
	outbound->stopping = true;
	pthread_mutex_unlock(&outbound->lock);
	if (outbound->worker)
		curl_multi_wakeup(outbound->multi);
	list_init(&unused);
	worker_stop(outbound->worker, &unused);

	list_append_all(&outbound->finished, &outbound->running);
	list_append_all(&outbound->finished, &outbound->waiting);
	list_each(transfer, &outbound->finished, struct outbound_transfer, link)
		transfer_free(transfer);
	curl_multi_cleanup(outbound->multi);
	pthread_mutex_destroy(&outbound->lock);
	free(outbound);
}

static bool start_thread(struct outbound *outbound, struct status *status)
{
	struct worker_spec spec = {.name = "outbound",
				   .wake_fd = outbound->wake_fd,
				   .work = run_transfers,
				   .context = outbound};

	if (!outbound->multi)
		outbound->multi = memory_require(curl_multi_init());
	outbound->worker = worker_start(&spec, status);
	if (outbound->worker)
		worker_submit(outbound->worker, &outbound->work);
	return outbound->worker;
}

void outbound_send(struct outbound *outbound, const struct outbound_request *request,
		   struct outbound_call *call)
{
	struct outbound_transfer *transfer = transfer_create(request);
	struct status failure;

	assert(!call->transfer);
	call->transfer = transfer;
	transfer->call = call;
	if (!outbound->worker && !start_thread(outbound, &failure)) {
		snprintf(transfer->error, sizeof(transfer->error), "%.*s", CURL_ERROR_SIZE - 1,
			 failure.detail);
		finish(outbound, transfer, CURLE_FAILED_INIT);
		return;
	}
	pthread_mutex_lock(&outbound->lock);
	list_append(&outbound->waiting, &transfer->link);
	pthread_mutex_unlock(&outbound->lock);
	curl_multi_wakeup(outbound->multi);
}

void outbound_abandon(struct outbound_call *call)
{
	if (call->transfer)
		call->transfer->call = NULL;
	call->transfer = NULL;
}

static void answer_call(const struct outbound_transfer *transfer)
{
	struct outbound_answer answer = {.body = buffer_slice(&transfer->received),
					 .is_cut_short = transfer->is_cut_short,
					 .refused_recipients =
						 buffer_slice(&transfer->refused_recipients)};
	curl_off_t retry_after_seconds = 0;
	long code = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &code);
	curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &retry_after_seconds);
	answer.code = (unsigned)code;
	answer.retry_after_ms = MAX(0, MIN(retry_after_seconds, INT32_MAX)) * 1000;
	if (transfer->result && !transfer->is_cut_short)
		answer.failure =
			*transfer->error ? transfer->error : curl_easy_strerror(transfer->result);
	transfer->call->transfer = NULL;
	transfer->call->done(transfer->call, &answer);
}

void outbound_poll(struct outbound *outbound)
{
	struct list finished;

	list_init(&finished);
	pthread_mutex_lock(&outbound->lock);
	list_append_all(&finished, &outbound->finished);
	pthread_mutex_unlock(&outbound->lock);
	list_each(transfer, &finished, struct outbound_transfer, link) {
		if (transfer->call)
			answer_call(transfer);
		transfer_free(transfer);
	}
}
