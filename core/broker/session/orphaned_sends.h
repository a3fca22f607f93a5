/*
 * Parked sends whose connection has ended. Loop thread.
 *
 * A client that asked for a confirm and got none will send again, so its parked send is dropped. A
 * client that asked for none believes the message sent, so that send keeps its place in line. It
 * moves to an orphaned session, which has no client, and which an operator can see and close like a
 * connection.
 */
#pragma once

#include "broker/session/session_state.h"

/* Moves the parked sends that want no confirm from an ending session to a new orphaned one. */
void orphaned_sends_adopt(struct session *ending);
