#include "auth/login_sessions.h"

#include "auth/crypto/random.h"
#include "auth/login_session_record.h"
#include "base/array.h"

enum {
	MAX_SESSIONS = 10000,
	/* Keeps one user from evicting the sessions of all others. */
	MAX_SESSIONS_PER_USER = 100,
};

struct login_session {
	struct digest hash;
	struct principal *principal;
	int64_t expires_ms;
	uint64_t record_id;     /* 0 unless the session is stored */
	uint64_t stored_rights; /* a hash of the rights that the stored record gives */
};

struct login_sessions {
	struct login_session_context context;  /* zero until login_sessions_resume() */
	ARRAY_OF(struct login_session) issued; /* oldest first */
	ARRAY_OF(struct record) loaded;
	bool distrusts_loaded;
	uint64_t rights_version; /* as of the last review */
};

struct login_sessions *login_sessions_create(void)
{
	return NEW(struct login_sessions);
}

static void release_records(struct login_sessions *sessions)
{
	array_each(record, &sessions->loaded)
		blob_release(record->bytes);
	array_free(&sessions->loaded);
}

void login_sessions_free(struct login_sessions *sessions)
{
	if (!sessions)
		return;
	array_each(session, &sessions->issued)
		principal_release(session->principal);
	array_free(&sessions->issued);
	release_records(sessions);
	free(sessions);
}

void login_sessions_keep_record(struct login_sessions *sessions, const struct record *record)
{
	array_push(&sessions->loaded, (struct record){.kind = record->kind,
						      .id = record->id,
						      .bytes = blob_retain(record->bytes)});
}

void login_sessions_distrust_records(struct login_sessions *sessions)
{
	sessions->distrusts_loaded = true;
}

void login_sessions_discard_records(struct login_sessions *sessions, struct journal *journal)
{
	array_each(record, &sessions->loaded)
		journal_delete_record(journal, RECORD_LOGIN_SESSION, record->id);
	release_records(sessions);
}

static uint64_t hash_rights(const struct principal *principal)
{
	struct buffer encoded = {0};

	rights_encode(&principal->rights, &encoded);

	uint64_t hash = slice_hash(buffer_slice(&encoded));

	buffer_free(&encoded);
	return hash;
}

/* Resumes the session if it is this node's. False if its record is of no use to any node. */
static bool resume(struct login_sessions *sessions, const struct record *stored, int64_t now_ms)
{
	const struct login_session_context *context = &sessions->context;
	struct login_session_record record;

	if (!login_session_record_decode(&record, blob_slice(stored->bytes)) ||
	    now_ms >= record.expires_ms)
		return false;
	/* Another node's session is kept only in a cluster, where that node can end it. */
	if (!slice_equal(record.node_name, slice_of(context->node_name)))
		return context->node_name && record.node_name.length;

	struct principal *principal = login_session_record_admit(&record, context);

	if (principal)
		array_push(&sessions->issued,
			   (struct login_session){.hash = record.hash,
						  .principal = principal_retain(principal),
						  .expires_ms = record.expires_ms,
						  .record_id = stored->id,
						  .stored_rights = hash_rights(principal)});
	return principal;
}

void login_sessions_resume(struct login_sessions *sessions,
			   const struct login_session_context *context, int64_t now_ms)
{
	sessions->context = *context;
	if (sessions->distrusts_loaded)
		login_sessions_discard_records(sessions, context->journal);
	array_each(record, &sessions->loaded)
		if (!resume(sessions, record, now_ms))
			journal_delete_record(context->journal, RECORD_LOGIN_SESSION, record->id);
	release_records(sessions);
}

static void save(struct login_sessions *sessions, struct login_session *session)
{
	struct login_session_record record = {.hash = session->hash,
					      .expires_ms = session->expires_ms};
	struct journal *journal = sessions->context.journal;
	struct buffer bytes = {0};

	if (!journal ||
	    !login_session_record_describe(&record, &sessions->context, session->principal))
		return;
	if (!session->record_id)
		session->record_id = journal_take_id(journal);
	session->stored_rights = hash_rights(session->principal);
	login_session_record_encode(&record, &bytes);
	journal_put_record(journal, RECORD_LOGIN_SESSION, session->record_id, buffer_slice(&bytes));
	buffer_free(&bytes);
}

static void remove_session(struct login_sessions *sessions, struct login_session *session)
{
	if (session->record_id)
		journal_delete_record(sessions->context.journal, RECORD_LOGIN_SESSION,
				      session->record_id);
	principal_release(session->principal);
	array_remove(&sessions->issued, (size_t)(session - sessions->issued.items));
}

static bool is_valid(const struct login_session *session, int64_t now_ms)
{
	return now_ms < session->expires_ms && !principal_is_revoked(session->principal);
}

static void update_records(struct login_sessions *sessions, int64_t now_ms)
{
	for (size_t i = sessions->issued.count; i-- > 0;) {
		struct login_session *session = &sessions->issued.items[i];

		if (!is_valid(session, now_ms))
			remove_session(sessions, session);
		else if (session->record_id &&
			 session->stored_rights != hash_rights(session->principal))
			save(sessions, session);
	}
}

void login_sessions_review(struct login_sessions *sessions, uint64_t rights_version, int64_t now_ms)
{
	bool oldest_has_ended = sessions->issued.count && !is_valid(sessions->issued.items, now_ms);

	if (sessions->rights_version != rights_version || oldest_has_ended)
		update_records(sessions, now_ms);
	sessions->rights_version = rights_version;
}

void login_sessions_open(struct login_sessions *sessions, struct principal *principal,
			 bool by_password, int64_t now_ms, struct buffer *secret)
{
	size_t start = secret->length;
	struct login_session *oldest = NULL;
	size_t count = 0;

	update_records(sessions, now_ms);
	array_each(session, &sessions->issued)
		if (strcmp(session->principal->name, principal->name) == 0 && !count++)
			oldest = session;
	if (count >= MAX_SESSIONS_PER_USER)
		remove_session(sessions, oldest);
	if (sessions->issued.count >= MAX_SESSIONS)
		remove_session(sessions, sessions->issued.items);
	random_add_text(secret, LOGIN_SESSION_SECRET_CHARACTERS);

	struct login_session session = {
		.hash = digest_of_secret(slice_skip(buffer_slice(secret), start)),
		.principal = principal_retain(principal),
		.expires_ms = now_ms + LOGIN_SESSION_LIFE_SECONDS * INT64_C(1000)};

	if (by_password)
		save(sessions, &session);
	array_push(&sessions->issued, session);
}

static struct login_session *find(const struct login_sessions *sessions, struct slice secret)
{
	struct digest hash = digest_of_secret(secret);

	array_each(session, &sessions->issued)
		if (digest_equal(&session->hash, &hash))
			return session;
	return NULL;
}

struct principal *login_sessions_principal(const struct login_sessions *sessions,
					   struct slice secret, int64_t now_ms)
{
	const struct login_session *session = find(sessions, secret);

	return session && is_valid(session, now_ms) ? session->principal : NULL;
}

void login_sessions_revoke(struct login_sessions *sessions, struct slice secret)
{
	struct login_session *session = find(sessions, secret);

	if (session)
		remove_session(sessions, session);
}

void login_sessions_revoke_all(struct login_sessions *sessions, const struct principal *principal)
{
	for (size_t i = sessions->issued.count; i-- > 0;)
		if (sessions->issued.items[i].principal == principal)
			remove_session(sessions, &sessions->issued.items[i]);
}
