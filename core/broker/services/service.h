/*
 * Requests that clients send to ActiveMQ's statistics plugin and to its scheduler. Loop thread.
 *
 * A session's requests are carried out in order and in slices, at once even in a transaction. The
 * answers go to the request's reply-to as that session's own sends, so its rights and its flow
 * control apply. In a cluster, every node answers for its own destinations, and the proxy ends the
 * answer with service_closing_reply().
 */
#pragma once

#include "broker/api/session.h"

void services_init(struct broker *broker);
void services_free(struct broker *broker);

/* Answers `request` once every reply has been sent, and every change is durable. */
void service_request(struct session *session, struct address address, struct message *message,
		     struct request *request);

/* Whether each node's reply is only a part of the one that service_closing_reply() builds. */
bool service_has_partial_replies(struct address address);

/*
 * The reply that ends the answer, for the caller to release, or NULL if there is none. `parts` has
 * the bodies of the partial replies, each after its length.
 */
struct message *service_closing_reply(const struct broker *broker, struct address address,
				      const struct message *request, struct slice parts);
