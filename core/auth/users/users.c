#include "auth/users/users.h"

#include "auth/crypto/random.h"
#include "base/fields.h"
#include "format/keywords.h"

enum {
	SECRET_CHARACTERS = 40 /* over 230 bits */
};

/* One set of tags serves both records. */
enum user_tag {
	TAG_NAME = 1,
	TAG_VERIFIER,
	TAG_RIGHTS,
	TAG_CREATED,
	TAG_HAS_RIGHTS, /* a user record without this tag is an admin's */
	TAG_USER,
	TAG_HASH,
	TAG_EXPIRES,
	TAG_DIRECTORY,
	TAG_SUSPENDED,
	TAG_PASSWORD_CHANGED,
	TAG_COUNT,
};

bool user_name_is_reserved(struct slice name)
{
	static const char *const reserved[] = {"local", "anonymous", "definitions.file",
					       "serve --paused", NULL};

	return keywords_find(reserved, name) >= 0;
}

void users_init(struct users *users)
{
	*users = (struct users){0};
	list_init(&users->tokens);
}

static void drop_principal(struct principal *principal)
{
	principal->revoked = true;
	principal_release(principal);
}

static void token_free(struct users *users, struct api_token *token)
{
	name_map_remove(&users->tokens_by_hash, &token->named);
	link_remove(&token->link);
	token->user->token_count--;
	drop_principal(token->principal);
	free(token->name);
	free(token);
}

static void user_free(struct users *users, struct user *user)
{
	name_map_remove(&users->by_name, &user->named);
	drop_principal(user->principal);
	array_each(certificate, &user->certificates)
		client_certificate_free(*certificate);
	array_free(&user->certificates);
	free(user);
}

void users_free(struct users *users)
{
	list_each(token, &users->tokens, struct api_token, link)
		token_free(users, token);
	array_each(user, &users->all)
		user_free(users, *user);
	array_free(&users->all);
}

struct user *users_find(const struct users *users, struct slice name)
{
	return name_map_find(&users->by_name, name, struct user);
}

struct user *users_by_id(const struct users *users, uint64_t id)
{
	array_each(user, &users->all)
		if ((*user)->id == id)
			return *user;
	return NULL;
}

struct api_token *api_tokens_by_id(const struct users *users, uint64_t id)
{
	list_each(token, &users->tokens, struct api_token, link)
		if (token->id == id)
			return token;
	return NULL;
}

static struct user *insert_user(struct users *users, uint64_t id, struct slice name,
				int64_t created_ms)
{
	struct user *user = NEW(struct user);

	*user = (struct user){.id = id,
			      .principal = principal_create(name, ROLE_ADMIN),
			      .created_ms = created_ms};
	user->named.name = slice_of(user->principal->name);
	name_map_put(&users->by_name, &user->named);
	array_push(&users->all, user);
	return user;
}

struct user *users_add(struct users *users, struct journal *journal, struct slice name,
		       int64_t now_ms)
{
	return insert_user(users, journal_take_id(journal), name, now_ms);
}

static void put_rights(struct buffer *record, const struct rights *rights)
{
	struct buffer encoded = {0};

	rights_encode(rights, &encoded);
	fields_put_number(record, TAG_HAS_RIGHTS, true);
	fields_put_bytes(record, TAG_RIGHTS, buffer_slice(&encoded));
	buffer_free(&encoded);
}

void user_save(const struct user *user, struct journal *journal)
{
	struct buffer verifier = {0};
	struct buffer record = {0};

	if (user_has_password(user))
		password_verifier_encode(&user->verifier, &verifier);
	fields_put_bytes(&record, TAG_NAME, user->named.name);
	fields_put_bytes(&record, TAG_VERIFIER, buffer_slice(&verifier));
	fields_put_number(&record, TAG_CREATED, (uint64_t)user->created_ms);
	put_rights(&record, &user->principal->rights);
	fields_put_number(&record, TAG_DIRECTORY, user->saved_link.source);
	fields_put_number(&record, TAG_SUSPENDED, user->saved_link.is_suspended);
	fields_put_number(&record, TAG_PASSWORD_CHANGED,
			  (uint64_t)user->saved_link.password_changed_ms);
	journal_put_record(journal, RECORD_USER, user->id, buffer_slice(&record));
	buffer_free(&verifier);
	buffer_free(&record);
}

void user_set_verifier(struct user *user, const struct password_verifier *verifier)
{
	user->verifier = *verifier;
	user->has_accepted = false;
	if (!user_has_password(user))
		return;
	user->link = user->saved_link = (struct directory_link){0};
	user->checked_ms = 0;
}

bool user_link_is_unsaved(const struct user *user)
{
	return user->link.source != user->saved_link.source ||
	       user->link.is_suspended != user->saved_link.is_suspended ||
	       user->link.password_changed_ms > user->saved_link.password_changed_ms;
}

/* Revokes and releases the principal, and returns a new one with its name and rights. */
static struct principal *replace_principal(struct principal *old)
{
	struct principal *fresh = principal_create(slice_of(old->name), old->rights.role);

	fresh->rights = old->rights;
	old->rights = (struct rights){.role = old->rights.role};
	drop_principal(old);
	return fresh;
}

void user_end_logins(struct users *users, struct user *user)
{
	user->principal = replace_principal(user->principal);
	user->named.name = slice_of(user->principal->name);
	list_each(token, &users->tokens, struct api_token, link) {
		if (token->user != user)
			continue;
		token->principal = replace_principal(token->principal);
		token->principal->owner = principal_retain(user->principal);
	}
}

static void forget_user(struct users *users, struct user *user)
{
	size_t index = 0;

	list_each(token, &users->tokens, struct api_token, link)
		if (token->user == user)
			token_free(users, token);
	while (users->all.items[index] != user)
		index++;
	array_remove(&users->all, index);
	user_free(users, user);
}

void users_remove(struct users *users, struct journal *journal, struct user *user)
{
	list_each(token, &users->tokens, struct api_token, link)
		if (token->user == user)
			api_tokens_revoke(users, journal, token);
	journal_delete_record(journal, RECORD_USER, user->id);
	forget_user(users, user);
}

static struct api_token *insert_token(struct users *users, uint64_t id,
				      const struct api_token_spec *spec, struct digest hash)
{
	struct api_token *token = NEW(struct api_token);

	*token = (struct api_token){
		.id = id,
		.name = slice_to_string(spec->name),
		.hash = hash,
		.user = spec->user,
		.principal = principal_create(spec->user->named.name, ROLE_VIEWER),
		.created_ms = spec->created_ms,
		.expires_ms = spec->expires_ms,
	};
	token->principal->rights = spec->rights;
	token->principal->owner = principal_retain(spec->user->principal);
	token->named.name = digest_slice(&token->hash);
	name_map_put(&users->tokens_by_hash, &token->named);
	list_append(&users->tokens, &token->link);
	spec->user->token_count++;
	return token;
}

struct api_token *api_tokens_issue(struct users *users, struct journal *journal,
				   const struct api_token_spec *spec, struct buffer *secret)
{
	struct buffer record = {0};

	assert(!secret->length);
	buffer_add_string(secret, TOKEN_PREFIX);
	random_add_text(secret, SECRET_CHARACTERS);

	struct api_token *token = insert_token(users, journal_take_id(journal), spec,
					       digest_of_secret(buffer_slice(secret)));

	fields_put_bytes(&record, TAG_NAME, spec->name);
	fields_put_bytes(&record, TAG_USER, spec->user->named.name);
	fields_put_bytes(&record, TAG_HASH, digest_slice(&token->hash));
	fields_put_number(&record, TAG_CREATED, (uint64_t)spec->created_ms);
	fields_put_number(&record, TAG_EXPIRES, (uint64_t)spec->expires_ms);
	put_rights(&record, &spec->rights);
	journal_put_record(journal, RECORD_TOKEN, token->id, buffer_slice(&record));
	buffer_free(&record);
	return token;
}

void api_tokens_revoke(struct users *users, struct journal *journal, struct api_token *token)
{
	journal_delete_record(journal, RECORD_TOKEN, token->id);
	token_free(users, token);
}

struct api_token *api_tokens_find(const struct users *users, struct slice secret, int64_t now_ms)
{
	struct digest hash = digest_of_secret(secret);
	struct api_token *token =
		name_map_find(&users->tokens_by_hash, digest_slice(&hash), struct api_token);

	return token && now_ms < token->expires_ms && !token->user->link.is_suspended ? token
										      : NULL;
}

static bool restore_token(struct users *users, uint64_t id, const struct field *field)
{
	struct api_token_spec spec = {.user = users_find(users, field[TAG_USER].bytes),
				      .name = field[TAG_NAME].bytes,
				      .created_ms = (int64_t)field[TAG_CREATED].number,
				      .expires_ms = (int64_t)field[TAG_EXPIRES].number};
	struct digest hash;

	if (!spec.user || field[TAG_HASH].bytes.length != DIGEST_BYTES ||
	    name_map_get(&users->tokens_by_hash, field[TAG_HASH].bytes))
		return false;
	slice_copy((char *)hash.bytes, field[TAG_HASH].bytes);
	return rights_decode(&insert_token(users, id, &spec, hash)->principal->rights,
			     field[TAG_RIGHTS].bytes);
}

static bool decode_user(struct user *user, const struct field *field)
{
	struct rights *rights = &user->principal->rights;
	struct password_verifier verifier = {0};

	rights_free(rights);
	*rights = (struct rights){.role = ROLE_ADMIN};
	if (field[TAG_DIRECTORY].number >= SOURCE_COUNT ||
	    (field[TAG_VERIFIER].bytes.length &&
	     !password_verifier_decode(&verifier, field[TAG_VERIFIER].bytes)))
		return false;
	user->saved_link = (struct directory_link){
		.source = (enum auth_source)field[TAG_DIRECTORY].number,
		.is_suspended = field[TAG_SUSPENDED].number,
		.password_changed_ms = (int64_t)field[TAG_PASSWORD_CHANGED].number,
	};
	/* Each node checks the directory itself, so the stored link is only a starting value. */
	if (!user_is_linked(user))
		user->link = user->saved_link;
	user_set_verifier(user, &verifier);
	return !field[TAG_HAS_RIGHTS].number || rights_decode(rights, field[TAG_RIGHTS].bytes);
}

bool users_restore(struct users *users, const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	if (record->kind == RECORD_TOKEN)
		return restore_token(users, record->id, field);

	struct slice name = field[TAG_NAME].bytes;
	struct user *user = users_find(users, name);

	if (!user)
		user = insert_user(users, record->id, name, (int64_t)field[TAG_CREATED].number);
	return user->id == record->id && decode_user(user, field);
}

bool users_apply_remote_change(struct users *users, const struct record *record, bool deleted)
{
	if (!deleted)
		return users_restore(users, record);

	struct api_token *token = api_tokens_by_id(users, record->id);
	struct user *user = users_by_id(users, record->id);

	if (token)
		token_free(users, token);
	if (user)
		forget_user(users, user);
	return true;
}
