/*
 * Waiting sends whose connection has ended. Loop thread.
 *
 * A client that asked for a confirm and never had it will send again, so its send is dropped. One
 * that asked for none takes the message for sent, so that keeps its place in line. It passes to a
 * session without a client, which an operator can see and close like a connection.
 */
#pragma once

#include "broker/session/session_state.h"

/* Takes those waiting sends of a session that is ending which are to stay. */
void orphaned_sends_adopt(struct session *ending);
