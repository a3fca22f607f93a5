#include "admin/server/token_warnings.h"

#include "format/timestamp.h"

enum {
	DAYS_BEFORE_EXPIRY = 7,
	DAYS_AFTER_EXPIRY = 1,
	MAX_TOKEN_WARNINGS = 20,
};

void warn_of_tokens(const struct admin *admin, warning_item *item, void *context)
{
	int64_t now_ms = admin_now_ms(admin);
	struct buffer subject = {0};
	struct buffer detail = {0};
	size_t count = 0;

	list_each(token, &auth_users(admin->auth)->tokens, struct api_token, link) {
		if (token->expires_ms > now_ms + DAYS_BEFORE_EXPIRY * DAY_MS ||
		    token->expires_ms < now_ms - DAYS_AFTER_EXPIRY * DAY_MS)
			continue;
		if (count++ == MAX_TOKEN_WARNINGS)
			break;
		subject.length = detail.length = 0;
		buffer_printf(&subject, "%s/%s", token->user->principal->name, token->name);
		buffer_printf(
			&detail,
			"The token \"%s\" of user \"%s\" is valid only until %s; issue another, "
			"and revoke this one.",
			token->name, token->user->principal->name,
			timestamp_format(token->expires_ms).text);
		item(context, &(struct admin_warning){.code = "token_expiry",
						      .detail = buffer_string(&detail),
						      .subject = buffer_slice(&subject),
						      .at_ms = token->expires_ms});
	}
	buffer_free(&subject);
	buffer_free(&detail);
}
