/*
 * From CONNECT to CONNACK: the login, claiming the client id, and resuming the session. Loop
 * thread.
 */
#include "base/fields.h"
#include "base/text.h"
#include "message/mqtt/names.h"
#include "proto/mqtt/client.h"

#define SCRAM_METHOD "SCRAM-SHA-256"

struct mqtt_handshake {
	struct mqtt_client *client;
	struct blob *bytes; /* what `connect` borrows from */
	struct connect_packet connect;
	struct buffer scram_reply;
	struct request request;
	bool is_confirmed; /* the present phase's request */
	bool is_resumed;
};

void mqtt_free_handshake(struct mqtt_client *client)
{
	struct mqtt_handshake *handshake = client->handshake;

	if (!handshake)
		return;
	request_abandon(&handshake->request);
	blob_release(handshake->bytes);
	buffer_free(&handshake->scram_reply);
	free(handshake);
	client->handshake = NULL;
}

struct slice mqtt_asked_id(const struct mqtt_client *client)
{
	return client->handshake ? client->handshake->connect.client_id : (struct slice){0};
}

static void on_confirmed(struct request *request, const struct status *refusal)
{
	struct mqtt_handshake *handshake = CONTAINER_OF(request, struct mqtt_handshake, request);

	if (refusal)
		mqtt_fail_refused(handshake->client, refusal);
	handshake->is_confirmed = !refusal;
	handshake->client->transport->wake(handshake->client->transport);
}

int64_t mqtt_expiry_ms(const struct mqtt_client *client, uint32_t seconds)
{
	int64_t most_ms = client->options->mqtt_max_session_expiry_ms;
	int64_t asked_ms = seconds == UINT32_MAX ? NEVER_MS : (int64_t)seconds * SECOND_MS;

	return most_ms ? MIN(asked_ms, most_ms) : asked_ms;
}

static uint32_t asked_expiry_s(const struct connect_packet *connect)
{
	if (connect->version < MQTT_5)
		return connect->clean_start ? 0 : UINT32_MAX;
	return mqtt_number(&connect->properties, PROPERTY_SESSION_EXPIRY, 0);
}

static void adopt_terms(struct mqtt_client *client, const struct connect_packet *connect)
{
	const struct mqtt_properties *properties = &connect->properties;

	client->is_bridge = connect->is_bridge;
	client->has_authentication_method = mqtt_has(properties, PROPERTY_AUTHENTICATION_METHOD);
	client->wants_reason_strings =
		mqtt_number(properties, PROPERTY_REQUEST_PROBLEM_INFORMATION, 1);
	client->max_packet_bytes =
		mqtt_number(properties, PROPERTY_MAXIMUM_PACKET_SIZE, UINT32_MAX);
	client->max_aliases = (uint16_t)MIN(
		mqtt_number(properties, PROPERTY_TOPIC_ALIAS_MAXIMUM, 0), LIMIT_MQTT_TOPIC_ALIASES);
	client->deliveries.quota = client->deliveries.max_quota =
		MIN(mqtt_number(properties, PROPERTY_RECEIVE_MAXIMUM, UINT16_MAX),
		    client->options->mqtt_max_in_flight);
	client->expiry_ms = mqtt_expiry_ms(client, asked_expiry_s(connect));
	client->lasts = client->expiry_ms;
	client->will_delay_ms =
		(int64_t)mqtt_number(&connect->will.properties, PROPERTY_WILL_DELAY, 0) * SECOND_MS;
}

static bool check_client_id(const struct connect_packet *connect, struct mqtt_fault *fault)
{
	fault->reason = REASON_CLIENT_ID_INVALID;
	if (connect->client_id.length)
		return mqtt_check_client_id(connect->client_id, &fault->status);
	return connect->version == MQTT_5 ||
	       (connect->version == MQTT_3_1_1 && connect->clean_start) ||
	       mqtt_fault(
		       fault, REASON_CLIENT_ID_INVALID,
		       "The client id is empty, so the session could never be resumed; give an id, "
		       "or ask for a clean session.");
}

static bool check_method(struct mqtt_client *client, const struct mqtt_properties *properties,
			 struct mqtt_fault *fault)
{
	struct slice method = text_excerpt(mqtt_bytes(properties, PROPERTY_AUTHENTICATION_METHOD));

	return (slice_is(method, SCRAM_METHOD) &&
		client->transport->auth_methods(client->transport).by_scram) ||
	       mqtt_fault(
		       fault, REASON_BAD_AUTHENTICATION_METHOD,
		       "The authentication method \"%.*s\" is not on offer; send a user name and "
		       "a password.",
		       SLICE_ARGS(method));
}

static void put_scram_reply(struct buffer *out, const struct mqtt_handshake *handshake)
{
	mqtt_put_bytes(out, PROPERTY_AUTHENTICATION_METHOD, SLICE(SCRAM_METHOD));
	mqtt_put_bytes(out, PROPERTY_AUTHENTICATION_DATA, buffer_slice(&handshake->scram_reply));
}

static void continue_scram(struct mqtt_client *client, const struct mqtt_properties *properties,
			   enum mqtt_phase phase)
{
	client->phase = phase;
	client->handshake->scram_reply.length = 0;
	client->transport->continue_scram(client->transport,
					  mqtt_bytes(properties, PROPERTY_AUTHENTICATION_DATA),
					  &client->handshake->scram_reply);
}

static void start_scram(struct mqtt_client *client)
{
	struct buffer properties = {0};
	struct buffer body = {0};

	continue_scram(client, &client->handshake->connect.properties, MQTT_AWAITING_AUTH);
	if (client->phase != MQTT_AWAITING_AUTH)
		return;
	put_scram_reply(&properties, client->handshake);
	buffer_add_byte(&body, REASON_CONTINUE_AUTHENTICATION);
	fields_add_sized(&body, buffer_slice(&properties));
	mqtt_write_packet(client, MQTT_AUTH, buffer_slice(&body));
	buffer_free(&properties);
	buffer_free(&body);
}

bool mqtt_handle_auth(struct mqtt_client *client, const struct mqtt_packet *packet,
		      struct mqtt_fault *fault)
{
	struct mqtt_answer answer;

	if (packet->type != MQTT_AUTH)
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "A %s came in the middle of authentication; send AUTH.",
				  mqtt_type_names[packet->type]);
	if (!mqtt_decode_answer(packet, client->version, &answer, fault) ||
	    !check_method(client, &answer.properties, fault))
		return false;
	if (answer.reason != REASON_CONTINUE_AUTHENTICATION)
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "An AUTH before CONNACK has the reason code 0x%02X; use 0x18.",
				  answer.reason);
	continue_scram(client, &answer.properties, MQTT_LOGGING_IN);
	return true;
}

void mqtt_note_version(struct mqtt_client *client, struct slice input)
{
	struct reader reader = reader_of(slice_skip(input, 1));
	struct connect_packet connect;
	struct mqtt_fault unused;

	mqtt_read_varint(&reader);
	mqtt_decode_connect(reader.rest, &connect, &unused);
	client->version = connect.version;
}

bool mqtt_handle_connect(struct mqtt_client *client, const struct mqtt_packet *packet,
			 struct mqtt_fault *fault)
{
	if (packet->type != MQTT_CONNECT)
		return mqtt_fault(fault, REASON_PROTOCOL_ERROR,
				  "A %s came first; start with CONNECT.",
				  mqtt_type_names[packet->type]);

	struct mqtt_handshake *handshake = client->handshake = NEW(struct mqtt_handshake);
	const struct connect_packet *connect = &handshake->connect;

	handshake->client = client;
	handshake->bytes = blob_create(packet->body);
	handshake->request.done = on_confirmed;

	bool is_valid =
		mqtt_decode_connect(blob_slice(handshake->bytes), &handshake->connect, fault);

	client->version = connect->version;
	if (!is_valid)
		return false;
	adopt_terms(client, connect);
	if (!check_client_id(connect, fault) ||
	    (client->has_authentication_method &&
	     !check_method(client, &connect->properties, fault)))
		return false;
	if (client->has_authentication_method) {
		start_scram(client);
	} else {
		client->phase = MQTT_LOGGING_IN;
		client->transport->log_in(client->transport, connect->user, connect->password);
	}
	return true;
}

static void claim_client_id(struct mqtt_client *client)
{
	const struct connect_packet *connect = &client->handshake->connect;
	struct mqtt_connect_spec spec = {
		.clean_start = connect->clean_start,
		.lasts = client->lasts,
		.will.delay_ms = MIN(client->will_delay_ms, client->expiry_ms),
	};
	struct buffer name = {0};
	struct mqtt_fault fault;

	client->phase = MQTT_CLAIMING;
	if (connect->has_will)
		spec.will.message = mqtt_read_message(client, &connect->will, &name,
						      &spec.will.address, &fault);
	if (connect->has_will && !spec.will.message)
		mqtt_fail(client, fault.reason, &fault.status);
	else
		client->ops->mqtt_connect(client->session, &spec, &client->handshake->request);
	message_release(spec.will.message);
	buffer_free(&name);
}

void mqtt_logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	struct mqtt_client *client = state;
	struct buffer id = {0};
	struct status status;

	if (client->phase != MQTT_LOGGING_IN && client->phase != MQTT_AWAITING_AUTH)
		return;
	if (!refusal)
		client->session = client->ops->open(
			client->options->broker,
			&(struct session_spec){.protocol = "mqtt",
					       .peer = slice_of(client->transport->peer),
					       .principal = principal,
					       .client_id = client->handshake->connect.client_id,
					       .events = &mqtt_events,
					       .context = client,
					       .is_mqtt = true},
			&status);
	if (!client->session) {
		mqtt_fail_refused(client, refusal ? refusal : &status);
		return;
	}
	buffer_add(&id, client->handshake->connect.client_id);
	if (!id.length)
		mqtt_add_assigned_id(&id, client->ops->id(client->session));
	client->client_id = slice_to_string(buffer_slice(&id));
	client->principal = principal_retain(principal);
	buffer_free(&id);
	claim_client_id(client);
}

void mqtt_on_recalled(void *context, const struct session_recall *recall)
{
	struct mqtt_client *client = context;

	if (recall->kind == RECALL_LASTING)
		client->lasts = true;
	else if (recall->kind == RECALL_SHARED_FILTER)
		mqtt_add_share(client, &recall->filter);
	else if (recall->kind == RECALL_RESUMED)
		client->handshake->is_resumed = true;
	else
		mqtt_recall_packet(client, recall->packet);
}

/* Only MQTT 5 can tell a client to use another interval. */
static uint16_t keep_alive_s(const struct mqtt_client *client)
{
	uint16_t asked_s = client->handshake->connect.keep_alive_s;
	int64_t most_ms = client->version == MQTT_5 ? client->options->mqtt_max_keep_alive_ms : 0;
	uint16_t most_s = (uint16_t)MAX(most_ms / SECOND_MS, 1);

	return most_ms && (!asked_s || asked_s > most_s) ? most_s : asked_s;
}

static void add_connack_properties(struct buffer *out, const struct mqtt_client *client)
{
	const struct connect_packet *connect = &client->handshake->connect;
	uint32_t asked_s = asked_expiry_s(connect);
	struct buffer list = {0};

	mqtt_put_number(&list, PROPERTY_RECEIVE_MAXIMUM, LIMIT_MQTT_RECEIVE_MAXIMUM);
	mqtt_put_number(&list, PROPERTY_TOPIC_ALIAS_MAXIMUM, LIMIT_MQTT_TOPIC_ALIASES);
	mqtt_put_number(&list, PROPERTY_MAXIMUM_PACKET_SIZE,
			(uint32_t)mqtt_max_packet_bytes(client));
	if (!connect->client_id.length)
		mqtt_put_bytes(&list, PROPERTY_ASSIGNED_CLIENT_ID, slice_of(client->client_id));
	if (keep_alive_s(client) != connect->keep_alive_s)
		mqtt_put_number(&list, PROPERTY_SERVER_KEEP_ALIVE, keep_alive_s(client));
	if (client->expiry_ms / SECOND_MS < asked_s)
		mqtt_put_number(&list, PROPERTY_SESSION_EXPIRY,
				(uint32_t)(client->expiry_ms / SECOND_MS));
	if (client->has_authentication_method)
		put_scram_reply(&list, client->handshake);
	fields_add_sized(out, buffer_slice(&list));
	buffer_free(&list);
}

static void send_connack(struct mqtt_client *client)
{
	struct buffer body = {0};

	buffer_add_byte(&body, client->handshake->is_resumed && client->version > MQTT_3_1);
	buffer_add_byte(&body, REASON_SUCCESS);
	if (client->version == MQTT_5)
		add_connack_properties(&body, client);
	mqtt_write_packet(client, MQTT_CONNACK, buffer_slice(&body));
	buffer_free(&body);
}

static void open_connection(struct mqtt_client *client)
{
	bool is_resumed = client->handshake->is_resumed;

	send_connack(client);
	if (client->phase == MQTT_CLOSING)
		return;
	/* The specification allows one and a half times the interval. */
	client->transport->keep_alive(client->transport, 0,
				      (int64_t)keep_alive_s(client) * SECOND_MS * 3 / 2);
	mqtt_free_handshake(client);
	client->phase = MQTT_OPEN;
	mqtt_resend_releases(client);
	if (client->backlog.consumer)
		client->ops->set_prefetch(client->backlog.consumer, client->deliveries.max_quota);
	list_each(share, &client->shares, struct mqtt_share, link) {
		if (is_resumed)
			mqtt_open_share(share, NULL);
		else
			mqtt_close_share(share);
	}
}

void mqtt_continue_handshake(struct mqtt_client *client)
{
	struct mqtt_handshake *handshake = client->handshake;

	if (client->phase == MQTT_CLAIMING && handshake->is_confirmed) {
		client->phase = MQTT_ATTACHING;
		handshake->is_confirmed = !client->lasts;
		if (client->lasts)
			mqtt_open_backlog(client, handshake->connect.clean_start,
					  &handshake->request);
	}
	if (client->phase == MQTT_ATTACHING && handshake->is_confirmed)
		open_connection(client);
}
