/*
 * Logins by client certificate. Loop thread. A TLS handshake checks the CRLs only once, so each
 * user's certificates are remembered, and checked again whenever the CRLs are reloaded.
 */
#pragma once

#include "auth/users/users.h"

struct certificate_logins {
	struct users *users;
	struct pem revocations;
};

void certificate_logins_free(struct certificate_logins *logins);

/* The principal of the user that the certificate names, or NULL if the login is refused. */
struct principal *certificate_logins_admit(struct certificate_logins *logins,
					   const struct client_certificate *certificate,
					   struct status *status);

/*
 * Replaces the CRLs, and ends all logins of each user that has used a certificate which they
 * revoke.
 */
void certificate_logins_set_revocations(struct certificate_logins *logins,
					const struct pem *revocations);
