/*
 * The answers to a client's frames: RECEIPT and ERROR. Loop thread. They are sent in the order in
 * which the session confirms the frames.
 */

#include "base/text.h"
#include "proto/stomp/client.h"

struct receipt {
	struct request request;
	struct link link;
	struct stomp_client *client;
	bool holds_deliveries;
	struct buffer error; /* a frame to send in place of the RECEIPT */
	size_t length;
	char id[];
};

void stomp_add_receipt(struct buffer *out, enum stomp_version version, struct slice id)
{
	buffer_add_string(out, "RECEIPT\n");
	stomp_add_header(out, version, SLICE("receipt-id"), id);
	buffer_add_byte(out, '\n');
}

void stomp_add_error(struct buffer *frame, const struct stomp_client *client,
		     const struct status *reason, struct slice receipt)
{
	enum stomp_version version = client->parser.version;
	struct buffer sentence = {0};

	text_add_printable(&sentence, slice_of(reason->detail));
	buffer_add_string(frame, "ERROR\n");
	stomp_add_header(frame, version, SLICE("message"), buffer_slice(&sentence));
	if (receipt.data)
		stomp_add_header(frame, version, SLICE("receipt-id"), receipt);
	if (client->phase == STOMP_AWAITING_CONNECT)
		buffer_add_string(frame, "version:1.0,1.1,1.2\n");
	buffer_printf(frame,
		      "code:%s\ncontent-type:text/plain;charset=utf-8\ncontent-length:%zu\n\n",
		      status_describe(reason->code)->code, sentence.length);
	buffer_add(frame, buffer_slice(&sentence));
	buffer_free(&sentence);
}

static void free_receipt(struct receipt *receipt)
{
	link_remove(&receipt->link);
	buffer_free(&receipt->error);
	free(receipt);
}

static void on_result(struct request *request, const struct status *refusal)
{
	struct receipt *receipt = CONTAINER_OF(request, struct receipt, request);
	struct stomp_client *client = receipt->client;
	struct slice id = {receipt->id, receipt->length};

	if (refusal) {
		stomp_fail(client, refusal, id);
	} else {
		if (receipt->error.length)
			buffer_add(&client->out, buffer_slice(&receipt->error));
		else
			stomp_add_receipt(&client->out, client->parser.version, id);
		stomp_flush(client);
	}
	if (receipt->holds_deliveries) {
		client->unconfirmed_subscriptions--;
		stomp_update_writable(client);
	}
	free_receipt(receipt);
	if (client->phase == STOMP_CLOSING)
		client->transport->wake(client->transport);
}

static struct receipt *add_pending(struct stomp_client *client, struct slice id)
{
	struct receipt *receipt = memory_allocate(sizeof(*receipt) + id.length);

	*receipt =
		(struct receipt){.request.done = on_result, .client = client, .length = id.length};
	slice_copy(receipt->id, id);
	list_append(&client->receipts, &receipt->link);
	return receipt;
}

struct request *stomp_receipt(struct stomp_client *client, const struct stomp_frame *frame)
{
	struct slice id = stomp_header(frame, "receipt");

	if (!id.data)
		return NULL;
	struct receipt *receipt = add_pending(client, id);

	/* As in ActiveMQ, the receipt of a subscription comes before its messages. */
	if (frame->command == STOMP_SUBSCRIBE) {
		receipt->holds_deliveries = true;
		client->unconfirmed_subscriptions++;
		stomp_update_writable(client);
	}
	return &receipt->request;
}

void stomp_confirm(struct stomp_client *client, struct request *request)
{
	if (request)
		client->ops->sync(client->options->broker, client->session, request);
}

void stomp_refuse(struct stomp_client *client, const struct stomp_frame *frame,
		  const struct status *reason)
{
	struct slice id = stomp_header(frame, "receipt");
	struct receipt *receipt = add_pending(client, id);

	stomp_add_error(&receipt->error, client, reason, id);
	stomp_confirm(client, &receipt->request);
}

void stomp_abandon_receipts(struct stomp_client *client)
{
	list_each(receipt, &client->receipts, struct receipt, link) {
		request_abandon(&receipt->request);
		free_receipt(receipt);
	}
}
