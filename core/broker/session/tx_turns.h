/*
 * Makes transactions take turns at a destination with a limit. Loop thread.
 *
 * Open transactions that share all of a queue's room may each be unable to finish. So they share
 * only half of it. The first that needs more gets the destination's turn, and the others wait until
 * it has ended. A transaction that needs at most half of the limit can therefore always finish.
 *
 * A client may keep its transaction open while it waits for another one. So a turn that lasts too
 * long is waived, and holds up nobody for the rest of its transaction.
 */
#pragma once

#include "broker/session/send.h"

/* The destination whose turn the send must wait for, or NULL. Call directly after routing it. */
struct destination *tx_turns_blocker(const struct send *send);

/* Takes the free turns that a routed message needs. Call before its room is reserved. */
void tx_turns_take(struct transaction *transaction, const struct message *message);

/* Call when the transaction can send no more. */
void tx_turns_release(struct transaction *transaction);

/* The parked send that goes first at the destination because it has the turn, or NULL. */
struct send *tx_turns_first_send(const struct destination *destination);

/* Whether sends are parked at the destination while a transaction has its turn. */
bool tx_turns_are_awaited(const struct destination *destination);

/* False if the destination had no turn in force. */
bool tx_turns_waive(struct destination *destination);

/* Call at each check for deadlocks. Waives the turns that have lasted too long. */
void tx_turns_review(struct broker *broker);
