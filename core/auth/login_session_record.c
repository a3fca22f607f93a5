#include "auth/login_session_record.h"

#include "base/fields.h"

enum login_session_tag {
	TAG_HASH = 1,
	TAG_EXPIRES,
	TAG_NODE,
	TAG_USER,
	TAG_SALT,
	TAG_SOURCE,
	TAG_LOGIN_NAME,
	TAG_NAME,
	TAG_ROLE,
	TAG_PASSWORD_CHANGED,
	TAG_PASSWORD_FINGERPRINT,
	TAG_LACKS_ROLE,
	TAG_GROUPS,
	TAG_COUNT,
};

static struct slice salt_of(const struct user *user)
{
	return (struct slice){(const char *)user->verifier.salt,
			      user_has_password(user) ? SALT_BYTES : 0};
}

bool login_session_record_describe(struct login_session_record *record,
				   const struct login_session_context *context,
				   const struct principal *principal)
{
	const struct user *user = users_find(auth_users(context->auth), slice_of(principal->name));

	record->node_name = slice_of(context->node_name);
	if (!user || user->principal != principal)
		return directory_users_describe(auth_directory_users(context->auth), principal,
						&record->account);
	record->user_id = user->id;
	record->salt = salt_of(user);
	record->account = (struct directory_user_state){
		.source = user->link.source,
		.name = user->named.name,
		.password_version = {.changed_ms = user->link.password_changed_ms,
				     .fingerprint = user->password_fingerprint},
	};
	return user_has_password(user) || user_is_linked(user);
}

void login_session_record_encode(const struct login_session_record *record, struct buffer *out)
{
	const struct directory_user_state *account = &record->account;

	fields_put_bytes(out, TAG_HASH, digest_slice(&record->hash));
	fields_put_number(out, TAG_EXPIRES, (uint64_t)record->expires_ms);
	fields_put_bytes(out, TAG_NODE, record->node_name);
	fields_put_number(out, TAG_USER, record->user_id);
	fields_put_bytes(out, TAG_SALT, record->salt);
	fields_put_number(out, TAG_SOURCE, account->source);
	fields_put_bytes(out, TAG_LOGIN_NAME, account->login_name);
	fields_put_bytes(out, TAG_NAME, account->name);
	fields_put_number(out, TAG_ROLE, account->role);
	fields_put_number(out, TAG_LACKS_ROLE, !record->user_id && !account->has_role);
	fields_put_bytes(out, TAG_GROUPS, account->groups);
	fields_put_number(out, TAG_PASSWORD_CHANGED,
			  (uint64_t)account->password_version.changed_ms);
	fields_put_number(out, TAG_PASSWORD_FINGERPRINT, account->password_version.fingerprint);
}

bool login_session_record_decode(struct login_session_record *record, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) || field[TAG_HASH].bytes.length != DIGEST_BYTES ||
	    field[TAG_SOURCE].number >= SOURCE_COUNT || field[TAG_ROLE].number >= ROLE_COUNT)
		return false;
	*record = (struct login_session_record){
		.expires_ms = (int64_t)field[TAG_EXPIRES].number,
		.node_name = field[TAG_NODE].bytes,
		.user_id = field[TAG_USER].number,
		.salt = field[TAG_SALT].bytes,
		.account.source = (enum auth_source)field[TAG_SOURCE].number,
		.account.login_name = field[TAG_LOGIN_NAME].bytes,
		.account.name = field[TAG_NAME].bytes,
		.account.role = (enum role)field[TAG_ROLE].number,
		.account.has_role = !field[TAG_LACKS_ROLE].number,
		.account.groups = field[TAG_GROUPS].bytes,
		.account.password_version.changed_ms = (int64_t)field[TAG_PASSWORD_CHANGED].number,
		.account.password_version.fingerprint = field[TAG_PASSWORD_FINGERPRINT].number,
	};
	slice_copy((char *)record->hash.bytes, field[TAG_HASH].bytes);
	return true;
}

struct principal *login_session_record_admit(const struct login_session_record *record,
					     const struct login_session_context *context)
{
	const struct directory_user_state *account = &record->account;
	struct user *user = users_find(auth_users(context->auth), account->name);

	if (!settings_use_source(context->settings, account->source))
		return NULL;
	/* A stored user without a password overrides the directory account of its name. */
	if (!record->user_id)
		return user && !user_has_password(user)
			       ? NULL
			       : directory_users_restore(auth_directory_users(context->auth),
							 account);
	if (!user || user->id != record->user_id || !slice_equal(record->salt, salt_of(user)) ||
	    user->link.source != account->source || user->link.is_suspended ||
	    user->link.password_changed_ms > account->password_version.changed_ms)
		return NULL;
	/* The fingerprint lets the next recheck detect a change made while the broker was down. */
	if (!user->password_fingerprint)
		user->password_fingerprint = account->password_version.fingerprint;
	return user->principal;
}
