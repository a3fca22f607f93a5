/*
 * Keeps the connections' buffers within their shares of the memory budget. Loop thread.
 *
 * While input is over its share, connections that are in the middle of a large frame wait in line,
 * unread, and one at a time gets the turn to finish its frame. That frame is then outside the
 * share, so a slow one leaves it to the others. The turn depends only on the store and on the links
 * to other nodes, never on a consumer, so the line cannot deadlock.
 */
#include "broker/runtime/broker_state.h"
#include "net/connection.h"

enum {
	OUTPUT_HIGH_BYTES = 256 * KIB,
	/* A connection with its protocol's state and its session, and OpenSSL's part of one. */
	CONNECTION_BYTES = 3 * KIB,
	TLS_BYTES = 16 * KIB,
	/* A peer that keeps others waiting may stall for only this fraction of limits.stall_ms. */
	STALL_DIVISOR = 10,
	REVIEW_MS = 500,
	/* How long a frame that has made progress keeps the turn while flow control holds it. */
	HELD_TURN_MS = 1000,
};

static struct memory_budget *budget_of(const struct messaging *messaging)
{
	return &messaging->options.protocol.broker->memory;
}

static size_t buffer_bytes(const struct connection *connection, size_t most_bytes)
{
	const struct messaging *messaging = connection->messaging;

	if (connection->is_link)
		return most_bytes;
	return memory_budget_buffer_bytes(budget_of(messaging), messaging->connection_count,
					  most_bytes);
}

size_t connection_read_bytes(const struct connection *connection)
{
	return connection->transport.has_turn ? READ_BYTES : buffer_bytes(connection, READ_BYTES);
}

size_t connection_output_high_bytes(const struct connection *connection)
{
	return buffer_bytes(connection, OUTPUT_HIGH_BYTES);
}

static enum memory_use output_use(const struct connection *connection)
{
	return connection->is_link ? MEMORY_LINKS : MEMORY_OUTPUT;
}

void connection_count_output(struct connection *connection)
{
	struct memory_budget *budget = budget_of(connection->messaging);
	struct connection_memory *memory = &connection->memory;
	size_t queued_bytes = connection_unsent_bytes(connection);
	size_t unsent_bytes = queued_bytes + memory->protocol_large_bytes;
	size_t ordinary_bytes = OUTPUT_HIGH_BYTES + LARGE_MESSAGE_BYTES;

	memory->copied_bytes = MIN(memory->copied_bytes, queued_bytes);
	memory_budget_update(budget, output_use(connection), &memory->large_output_bytes,
			     unsent_bytes - MIN(unsent_bytes, ordinary_bytes));
	memory_budget_update(budget, MEMORY_CONNECTIONS, &memory->own_bytes,
			     CONNECTION_BYTES + (connection->stream.tls ? (size_t)TLS_BYTES : 0) +
				     memory->copied_bytes + memory->protocol_output_bytes);
	if (!memory->large_output_bytes || connection->is_link)
		timeout_cancel(&memory->large_output_timeout);
	else if (!memory->large_output_timeout.list)
		timeout_start(&memory->large_output_timeout, &connection->messaging->large_output,
			      connection->messaging->now_ms);
}

static bool needs_turn(const struct connection *connection)
{
	const struct messaging *messaging = connection->messaging;
	const struct memory_budget *budget = budget_of(messaging);
	size_t bytes = connection->memory.input_bytes;
	size_t others_bytes = budget->bytes[MEMORY_INPUT] -
			      (messaging->has_turn ? messaging->has_turn->memory.input_bytes : 0);
	size_t share_bytes = memory_budget_share_bytes(budget);

	if (others_bytes <= share_bytes || !connection->accepted || connection->log_in_by_ms ||
	    connection->closing || connection->held)
		return false;
	/* A smaller frame waits only when there are so many that they are the cause. */
	return bytes > LARGE_MESSAGE_BYTES ||
	       (bytes > connection_read_bytes(connection) && others_bytes / 2 > share_bytes);
}

static void end_turn(struct connection *connection)
{
	if (connection->transport.has_turn)
		connection->messaging->has_turn = NULL;
	connection->transport.has_turn = false;
}

void connection_count_input(struct connection *connection)
{
	struct messaging *messaging = connection->messaging;
	struct connection_memory *memory = &connection->memory;
	size_t bytes = connection->input.length + memory->protocol_input_bytes;
	bool has_finished_frame = bytes <= memory->input_bytes / 2 || connection->closing;

	memory_budget_update(budget_of(messaging), MEMORY_INPUT, &memory->input_bytes, bytes);
	if (has_finished_frame)
		end_turn(connection);
	if (connection->transport.has_turn && !connection->held)
		messaging->turn_expires_ms = messaging->now_ms + HELD_TURN_MS;
	if (!connection->transport.has_turn && needs_turn(connection))
		list_append_once(&messaging->awaiting_turn, &memory->awaiting_turn);
	else
		link_remove(&memory->awaiting_turn);
}

void connection_release_memory(struct connection *connection)
{
	struct memory_budget *budget = budget_of(connection->messaging);
	struct connection_memory *memory = &connection->memory;

	end_turn(connection);
	link_remove(&memory->awaiting_turn);
	timeout_cancel(&memory->large_output_timeout);
	memory_budget_remove(budget, MEMORY_INPUT, memory->input_bytes);
	memory_budget_remove(budget, output_use(connection), memory->large_output_bytes);
	memory_budget_remove(budget, MEMORY_CONNECTIONS, memory->own_bytes);
}

/*
 * The previous frame's message must have left for the disk or for its owner. A producer that waits
 * for a full destination may wait for ever, so the turn is taken from it.
 */
static bool free_turn(struct messaging *messaging)
{
	struct connection *holder = messaging->has_turn;

	if (memory_budget_is_over(budget_of(messaging), MEMORY_LINKS) ||
	    journal_is_congested(&messaging->options.protocol.broker->journal))
		return false;
	if (holder && holder->held && messaging->now_ms >= messaging->turn_expires_ms)
		end_turn(holder);
	return !messaging->has_turn;
}

void messaging_admit_frames(struct messaging *messaging)
{
	list_each(connection, &messaging->awaiting_turn, struct connection, memory.awaiting_turn) {
		if (needs_turn(connection)) {
			if (!free_turn(messaging))
				return;
			messaging->has_turn = connection;
			messaging->turn_expires_ms = messaging->now_ms;
			connection->transport.has_turn = true;
		}
		link_remove(&connection->memory.awaiting_turn);
		connection->transport.wake(&connection->transport);
	}
}

bool connection_may_read_to_end(const struct connection *connection)
{
	return connection->confirms_pending || !connection->held ||
	       !(connection->input.length || connection->memory.protocol_input_bytes) ||
	       !memory_budget_is_over(budget_of(connection->messaging), MEMORY_PARKED);
}

/*
 * The client that holds the most output of those that have stalled, if together they hold more than
 * the share. Otherwise NULL, since large deliveries resume once the other clients have read theirs.
 */
static struct connection *find_output_obstruction(struct messaging *messaging, int64_t before_ms)
{
	struct connection *largest = NULL;
	size_t stalled_bytes = 0;

	list_each(connection, &messaging->large_output.entries, struct connection,
		  memory.large_output_timeout.link) {
		size_t bytes = connection->memory.large_output_bytes;

		if (connection->memory.large_output_timeout.since_ms >= before_ms)
			break;
		stalled_bytes += bytes;
		if (!largest || bytes > largest->memory.large_output_bytes)
			largest = connection;
	}
	return stalled_bytes > memory_budget_share_bytes(budget_of(messaging)) ? largest : NULL;
}

struct connection *messaging_find_obstruction(struct messaging *messaging)
{
	int64_t before_ms = messaging->now_ms - messaging->options.stall_ms / STALL_DIVISOR;
	struct memory_budget *budget = budget_of(messaging);
	struct connection *holder = messaging->has_turn;

	if (messaging->now_ms - messaging->reviewed_ms < REVIEW_MS)
		return NULL;
	if (!list_empty(&messaging->awaiting_turn) && holder)
		log_throttled(messaging->options.protocol.broker, &messaging->turn_log, 0,
			      LOG_WARNING,
			      "Large sends wait while one from %s is received, because together "
			      "they pass their "
			      "share of limits.memory_bytes.",
			      holder->peer.text);
	if (!list_empty(&messaging->awaiting_turn) && holder && holder->timeout.list &&
	    holder->timeout.since_ms < before_ms)
		return holder;
	holder = budget->delivery_waits ? find_output_obstruction(messaging, before_ms) : NULL;
	if (holder)
		return holder;
	messaging->reviewed_ms = messaging->now_ms;
	budget->delivery_waits = false;
	return NULL;
}
