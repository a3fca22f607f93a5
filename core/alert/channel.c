#include "alert/channel.h"

#include <inttypes.h>
#include <openssl/hmac.h>

#include "alert/chat.h"
#include "alert/mail.h"
#include "auth/crypto/digest.h"
#include "base/text.h"
#include "format/base64.h"
#include "format/keywords.h"

/* In Standard Webhooks, a secret with this prefix is a key in base64. */
#define SECRET_PREFIX "whsec_"

enum {
	SHOWN_REFUSALS_BYTES = STATUS_DETAIL_BYTES / 2
};

/* False if the secret has the prefix, and the rest is no key. */
static bool add_key(struct buffer *key, struct slice secret)
{
	if (slice_take_prefix(&secret, SECRET_PREFIX))
		return base64_decode(key, secret) && key->length;
	buffer_add(key, secret);
	return true;
}

static bool check_secret(const char *secret, struct status *status)
{
	struct buffer key = {0};
	bool is_valid = add_key(&key, slice_of(secret));

	buffer_free(&key);
	return is_valid || status_fail(status, STATUS_INVALID,
				       "A secret that starts with whsec_ must go on in base64.");
}

static bool check_address(struct slice address, struct status *status)
{
	return mail_address_is_valid(address) ||
	       status_fail(status, STATUS_INVALID,
			   "\"%.*s\" is no e-mail address; write it like ops@example.com, with no "
			   "name.",
			   SLICE_ARGS(text_excerpt(address)));
}

static bool check_addresses(const struct alert_attributes *attributes, struct status *status)
{
	struct slice rest = slice_of(attributes->to);

	for (struct slice address; keywords_next(&rest, &address);)
		if (!check_address(address, status))
			return false;
	return !*attributes->from || check_address(slice_of(attributes->from), status);
}

static bool check_mail(const struct alert_attributes *attributes,
		       const struct outbound_target *target, struct status *status)
{
	struct slice recipients = slice_of(attributes->to);
	struct slice first;

	if (target->has_login)
		return status_fail(
			status, STATUS_INVALID,
			"The url of a mail server takes no login; set user and password.");
	if (*attributes->secret ||
	    (attributes->format != ALERT_FORMAT_AUTO && attributes->format != ALERT_FORMAT_EMAIL))
		return status_fail(status, STATUS_INVALID,
				   "secret and that format are for a webhook, and url is a mail "
				   "server; leave them out.");
	return keywords_next(&recipients, &first) ||
	       status_fail(status, STATUS_INVALID,
			   "to is missing; give the addresses that get the e-mail.");
}

static bool check_webhook(const struct alert_attributes *attributes, struct status *status)
{
	return (!*attributes->to && !*attributes->from &&
		attributes->format != ALERT_FORMAT_EMAIL &&
		attributes->starttls == ALERT_STARTTLS_AUTO) ||
	       status_fail(
		       status, STATUS_INVALID,
		       "to, from, starttls and the format email are for a mail server, and url is "
		       "a webhook; leave them out, or use an smtp:// URL.");
}

static bool check_password(const struct alert_attributes *attributes,
			   const struct outbound_target *target, struct status *status)
{
	if (*attributes->password && !*attributes->user)
		return status_fail(status, STATUS_INVALID, "password needs user; set that too.");
	return !(*attributes->password || target->has_login) || target->is_tls ||
	       target->is_loopback ||
	       (target->is_mail && channel_starttls(attributes, target) == STARTTLS_ALWAYS) ||
	       status_fail(status, STATUS_INVALID,
			   "The password would cross the network without TLS; use https, smtps or "
			   "STARTTLS.");
}

bool channel_check(const struct alert_attributes *attributes, struct status *status)
{
	struct outbound_target target;

	if (!check_secret(attributes->secret, status) || !check_addresses(attributes, status))
		return false;
	if (!*attributes->url)
		return true;
	if (!outbound_parse_url(attributes->url, &target))
		return status_fail(status, STATUS_INVALID,
				   "url must be like https://example.com/hook or "
				   "smtp://mail.example.com:587, with no space in it.");
	return (target.is_mail ? check_mail(attributes, &target, status)
			       : check_webhook(attributes, status)) &&
	       check_password(attributes, &target, status);
}

enum alert_format channel_format(const struct alert_attributes *attributes,
				 const struct outbound_target *target)
{
	static const struct {
		const char *host;
		enum alert_format format;
	} services[] = {
		{"hooks.slack.com", ALERT_FORMAT_SLACK},
		{"*.logic.azure.com", ALERT_FORMAT_TEAMS},
		{"*.api.powerplatform.com", ALERT_FORMAT_TEAMS},
		{"*.webhook.office.com", ALERT_FORMAT_TEAMS},
	};

	if (attributes->format != ALERT_FORMAT_AUTO)
		return (enum alert_format)attributes->format;
	/* An alert from exported definitions has recipients, but no URL yet. */
	if (target->is_mail || *attributes->to)
		return ALERT_FORMAT_EMAIL;
	for (size_t i = 0; i < COUNT_OF(services); i++)
		if (slice_fits(slice_of(target->host), slice_of(services[i].host)))
			return services[i].format;
	return ALERT_FORMAT_JSON;
}

enum starttls channel_starttls(const struct alert_attributes *attributes,
			       const struct outbound_target *target)
{
	if (attributes->starttls != ALERT_STARTTLS_AUTO)
		return attributes->starttls == ALERT_STARTTLS_ALWAYS ? STARTTLS_ALWAYS
								     : STARTTLS_NEVER;
	/* A machine's own mail server commonly offers a certificate that nobody has signed. */
	if (target->is_loopback)
		return *attributes->ca_file ? STARTTLS_IF_OFFERED : STARTTLS_NEVER;
	return *attributes->password ? STARTTLS_ALWAYS : STARTTLS_IF_OFFERED;
}

void channel_add_receiver(struct buffer *out, const struct alert_attributes *attributes)
{
	struct outbound_target target;

	if (outbound_parse_url(attributes->url, &target))
		buffer_printf(out, "%s://%s%s%s", target.scheme, target.host,
			      *target.port ? ":" : "", target.port);
}

static int add_dumped(const char *text, size_t length, void *out)
{
	buffer_add(out, (struct slice){text, length});
	return 0;
}

static void add_body(struct buffer *out, enum alert_format format, const json_t *notification)
{
	json_t *message = format == ALERT_FORMAT_SLACK   ? chat_slack_message(notification)
			  : format == ALERT_FORMAT_TEAMS ? chat_teams_message(notification)
							 : NULL;

	json_dump_callback(message ? message : notification, add_dumped, out, JSON_COMPACT);
	json_decref(message);
}

/* Appends the base64 of the HMAC-SHA-256 of ID.TIMESTAMP.BODY, as in Standard Webhooks. */
static void add_signature(struct buffer *out, const char *secret, struct slice id, int64_t seconds,
			  struct slice body)
{
	struct buffer key = {0};
	struct buffer content = {0};
	struct digest signature;

	add_key(&key, slice_of(secret));
	buffer_printf(&content, "%.*s.%" PRId64 ".", SLICE_ARGS(id), seconds);
	buffer_add(&content, body);
	digest_require(HMAC(EVP_sha256(), key.data, (int)key.length, (const uint8_t *)content.data,
			    content.length, signature.bytes, NULL));
	base64_encode(out, digest_slice(&signature));
	buffer_free(&key);
	buffer_free(&content);
}

/* One attempt, with the part of the request that is the same for every format. */
struct channel_attempt {
	struct outbound *outbound;
	const struct alert_attributes *attributes;
	const struct notification_origin *origin;
	const json_t *notification;
	struct outbound_target target;
	struct outbound_request request;
};

static void send_webhook(const struct channel_attempt *attempt, struct outbound_call *call)
{
	const char *secret = attempt->attributes->secret;
	struct slice id = notification_text(attempt->notification, "id");
	int64_t seconds = attempt->origin->now_ms / 1000;
	struct outbound_request request = attempt->request;
	struct buffer body = {0};
	struct buffer lines[3] = {0};

	add_body(&body, channel_format(attempt->attributes, &attempt->target),
		 attempt->notification);
	buffer_printf(&lines[0], "webhook-id: %.*s", SLICE_ARGS(id));
	buffer_printf(&lines[1], "webhook-timestamp: %" PRId64, seconds);
	if (*secret) {
		buffer_add_string(&lines[2], "webhook-signature: v1,");
		add_signature(&lines[2], secret, id, seconds, buffer_slice(&body));
	}

	const char *headers[] = {"Content-Type: application/json", buffer_string(&lines[0]),
				 buffer_string(&lines[1]),
				 *secret ? buffer_string(&lines[2]) : NULL, NULL};

	request.headers = headers;
	request.body = buffer_slice(&body);
	outbound_send(attempt->outbound, &request, call);
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		buffer_free(&lines[i]);
	buffer_free(&body);
}

static void send_mail(const struct channel_attempt *attempt, struct outbound_call *call)
{
	const struct alert_attributes *attributes = attempt->attributes;
	struct outbound_request request = attempt->request;
	struct slice rest = slice_of(attributes->to);
	ARRAY_OF(char *) recipients = {0};
	struct buffer from = {0};
	struct buffer body = {0};

	for (struct slice address; keywords_next(&rest, &address);)
		array_push(&recipients, slice_to_string(address));
	array_push(&recipients, NULL);
	if (*attributes->from)
		buffer_add_string(&from, attributes->from);
	else
		buffer_printf(&from, "penstock@%.*s", SLICE_ARGS(attempt->origin->host_name));
	mail_compose(&body, attempt->notification, buffer_string(&from), attributes->to);
	request.mail_from = buffer_string(&from);
	request.mail_to = (const char *const *)recipients.items;
	request.starttls = channel_starttls(attributes, &attempt->target);
	request.body = buffer_slice(&body);
	outbound_send(attempt->outbound, &request, call);
	array_each(recipient, &recipients)
		free(*recipient);
	array_free(&recipients);
	buffer_free(&from);
	buffer_free(&body);
}

void channel_send(struct outbound *outbound, const struct alert_attributes *attributes,
		  const struct notification_origin *origin, const json_t *notification,
		  struct outbound_call *call)
{
	struct channel_attempt attempt = {
		.outbound = outbound,
		.attributes = attributes,
		.origin = origin,
		.notification = notification,
		/* The answer's body is not kept: it may quote the URL. */
		.request = {.url = attributes->url,
			    .user = *attributes->user ? attributes->user : NULL,
			    .password = *attributes->user ? attributes->password : NULL,
			    .ca_file = attributes->ca_file,
			    .timeout_ms = attributes->timeout_ms},
	};

	outbound_parse_url(attributes->url, &attempt.target);
	(attempt.target.is_mail ? send_mail : send_webhook)(&attempt, call);
}

bool channel_was_taken(const struct outbound_answer *answer)
{
	return !answer->failure && answer->code / 100 == 2;
}

bool channel_check_answer(const struct outbound_answer *answer, struct status *status)
{
	if (answer->refused_recipients.length)
		return status_fail(
			status, STATUS_UNAVAILABLE,
			"The mail server refused mail to %.*s; correct the alert's to, or "
			"check that its user and from may send there.",
			SLICE_ARGS(text_prefix(answer->refused_recipients, SHOWN_REFUSALS_BYTES)));
	if (answer->failure)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "The receiver did not take the notification: %s; check that it "
				   "runs, and the alert's url, login and ca_file.",
				   answer->failure);
	if (answer->code / 100 == 3)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "The receiver answered with the redirect %u, which is not "
				   "followed; set url to where it leads.",
				   answer->code);
	return channel_was_taken(answer) ||
	       status_fail(status, STATUS_UNAVAILABLE,
			   "The receiver answered with the status %u; check its log, and the "
			   "alert's url and format.",
			   answer->code);
}
