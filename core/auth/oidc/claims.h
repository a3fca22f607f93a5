/*
 * What the claims of a token say: whether it is for this broker and valid now, and who its user is.
 * One thread at a time. Times are wall-clock times. The caller verifies the signature.
 */
#pragma once

#include "auth/oidc/jwt.h"
#include "config/settings.h"

/* What a token is checked against. All members are borrowed. */
struct token_rules {
	const struct settings *settings;
	struct slice issuer; /* as the provider spells it */
	int64_t now_ms;
};

bool claims_check_issuer(const json_t *claims, struct slice issuer, struct status *status);

/* Each checks the issuer, the audience, the period of validity and the kind of token. */
bool claims_check_access_token(const struct jwt *jwt, const struct token_rules *rules,
			       struct status *status);
bool claims_check_id_token(const struct jwt *jwt, const struct token_rules *rules,
			   struct status *status);

/* When the token expires, or 0 if it does not say. */
int64_t claims_expiry_ms(const json_t *claims);

/* The value of the first claim in `oidc.name_claim` that is present, or an empty slice. */
struct slice claims_user_name(const json_t *claims, const struct settings *settings);

/* Adds the groups in the claims of `oidc.groups_claim` to a membership's list. */
void claims_add_groups(const json_t *claims, const struct settings *settings, struct buffer *list);

/* Whether any claim of `oidc.groups_claim` is present, even an empty one. */
bool claims_have_groups(const json_t *claims, const struct settings *settings);

/* Whether the claims have the preferred claim for the name, and any claim for groups. */
bool claims_are_complete(const json_t *claims, const struct settings *settings);
