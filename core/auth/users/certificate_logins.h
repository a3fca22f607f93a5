/*
 * Logins by a client's certificate. Loop thread. A handshake checks the revocation lists only once,
 * so each user's certificates are remembered, and checked again whenever the lists are read.
 */
#pragma once

#include "auth/users/users.h"

struct certificate_logins {
	struct users *users;
	struct pem revocations;
};

void certificate_logins_free(struct certificate_logins *logins);

/* The user's principal, or NULL. */
struct principal *certificate_logins_admit(struct certificate_logins *logins,
					   const struct client_certificate *certificate,
					   struct status *status);

/* Ends the connections and sessions of each user that has logged in by a revoked certificate. */
void certificate_logins_set_revocations(struct certificate_logins *logins,
					const struct pem *revocations);
