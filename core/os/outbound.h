/*
 * Requests that the broker itself makes, over HTTP or SMTP. Call these functions on the loop
 * thread.
 *
 * libcurl runs all of them at once on a thread that starts with the first, so a server that hangs
 * holds up neither the loop nor another request. No redirect is followed, since a request may carry
 * a secret. A proxy is taken from the environment, as by curl, except for loopback.
 */
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "base/status.h"

enum starttls {
	STARTTLS_IF_OFFERED,
	STARTTLS_ALWAYS,
	STARTTLS_NEVER,
};

/* All members are copied. Lists end with NULL. */
struct outbound_request {
	const char *url;            /* http, https, smtp or smtps */
	const char *const *headers; /* for HTTP, such as "Accept: application/json"; or NULL */
	struct slice body;          /* over HTTP, a POST if there is one and otherwise a GET */
	const char *user;           /* for Basic authentication or SMTP's AUTH; or NULL */
	const char *password;
	const char *ca_file; /* NULL or empty for the system's authorities */
	int64_t timeout_ms;  /* for the whole request */
	size_t max_answer_bytes;

	/* For SMTP. */
	const char *mail_from;
	const char *const *mail_to;
	enum starttls starttls;
};

struct outbound_answer {
	/* NULL if the server gave a whole answer. Otherwise libcurl's words for what went wrong. */
	const char *failure;
	unsigned code; /* of HTTP or SMTP, or 0 if none came */
	struct slice body;
	bool is_cut_short;      /* the body went on beyond `max_answer_bytes` */
	int64_t retry_after_ms; /* from the header Retry-After, or 0 */

	/* Such as "a@example.com (550), b@example.com (450)". The mail still goes to the others. */
	struct slice refused_recipients;
};

/* A request in progress. The caller owns it and sets `done`, which runs in outbound_poll(). */
struct outbound_call {
	void (*done)(struct outbound_call *call, const struct outbound_answer *answer);
	struct outbound_transfer *transfer; /* NULL unless it is in progress */
};

/* Where a URL leads, as libcurl reads it. */
struct outbound_target {
	char scheme[sizeof("https")];
	char host[256];             /* an IPv6 address is in brackets */
	char port[sizeof("65535")]; /* empty if the URL has none */
	bool has_login;
	bool is_mail;
	bool is_tls; /* from the first byte */
	bool is_loopback;
};

/* False unless it is an http, https, smtp or smtps URL. Any thread. */
bool outbound_parse_url(const char *url, struct outbound_target *target);

/* The thread signals `wake_fd`, an eventfd, when outbound_poll() has work. */
NEVER_NULL struct outbound *outbound_create(int wake_fd);

/* Drops the requests in progress, whose calls must have been abandoned. `outbound` may be NULL. */
void outbound_free(struct outbound *outbound);

void outbound_send(struct outbound *outbound, const struct outbound_request *request,
		   struct outbound_call *call);

/* Cancels `done`, though the server may still get the request. Harmless if none is in progress. */
void outbound_abandon(struct outbound_call *call);

void outbound_poll(struct outbound *outbound);
