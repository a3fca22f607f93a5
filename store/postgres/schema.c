#include "store/postgres/schema.h"

#include "store/postgres/commit_counts.h"
#include "store/postgres/fencing.h"

#include <inttypes.h>
#include <string.h>

enum {
	/*
	 * Format 2 adds the tables `commit_counts` and `pages`, and kinds of record that a reader
	 * of format 1 would take for damage.
	 */
	FORMAT_VERSION = 2,
	OLDEST_SERVER = 140000,
};

/* Rows are short-lived, so vacuum starts at a count of dead rows more than at a share of them. */
#define EAGER_VACUUM                                                                  \
	"autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 20000," \
	" autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false"

/* The server refuses to update a published table that has no key and no replica identity. */
#define GIVE_STORE_REPLICA_IDENTITY "ALTER TABLE store REPLICA IDENTITY FULL;"

/*
 * Some stored names differ from the terms in the code:
 *
 *     news, last_news    the changelog, and the number of its latest entry
 *     leases.news        the changelog number of the lease's latest commit, or 0; see
 *                        commit_counts.h for this column, `commits` and `bytes`
 *     leases.gate        the fence counter; see fencing.h
 *     leases.seat, card  the node index and the node info
 *     beats              one row for each live lease; `beat` counts its renewals, and
 *                        `heard` is the last changelog entry that its node has read
 *     messages.claims    the count of references, durable and transient together
 *     loans              the transient references of each lease, dropped when it ends
 *
 * Locks are always taken in this order: a lease, rows of data, and last the row of `store`. That
 * row numbers the changelog, so the numbers follow the order of commits. Renewals have a table of
 * their own so that no commit blocks them.
 */
static const char tables[] =
	"CREATE TABLE store (format bigint NOT NULL, identity bigint NOT NULL,"
	" history bigint NOT NULL, secret bytea NOT NULL, last_epoch bigint NOT NULL,"
	" last_news bigint NOT NULL, bytes bigint NOT NULL, lacks_commits boolean NOT "
	"NULL);" GIVE_STORE_REPLICA_IDENTITY
	"CREATE TABLE leases (name text PRIMARY KEY, seat bigint NOT NULL, epoch bigint NOT NULL,"
	" live boolean NOT NULL, alone boolean NOT NULL, slots bigint NOT NULL,"
	" commits bigint NOT NULL, gate bigint NOT NULL, news bigint NOT NULL,"
	" bytes bigint NOT NULL, card bytea NOT NULL) WITH (fillfactor = 10);"
	"CREATE TABLE beats (epoch bigint PRIMARY KEY, beat bigint NOT NULL, heard bigint NOT NULL,"
	" draining boolean NOT NULL) WITH (fillfactor = 10);"
	"CREATE TABLE news (number bigint PRIMARY KEY, epoch bigint NOT NULL, bytes bytea NOT NULL)"
	" WITH (" EAGER_VACUUM ");"
	"CREATE TABLE records (kind bigint, id bigint, checksum bigint NOT NULL,"
	" bytes bytea NOT NULL, PRIMARY KEY (kind, id)) WITH (" EAGER_VACUUM ");"
	"CREATE TABLE entries (id bigint PRIMARY KEY, queue_id bigint NOT NULL,"
	" checksum bigint NOT NULL, fields bytea NOT NULL) WITH (" EAGER_VACUUM ");"
	"CREATE TABLE messages (id bigint PRIMARY KEY, claims bigint NOT NULL,"
	" head_checksum bigint NOT NULL, body_checksum bigint NOT NULL, head bytea NOT NULL,"
	" body bytea NOT NULL) WITH (toast_tuple_target = 8160, " EAGER_VACUUM ");"
	"ALTER TABLE messages ALTER head SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL;"
	"CREATE TABLE loans (epoch bigint, message_id bigint, claims bigint NOT NULL,"
	" PRIMARY KEY (epoch, message_id)) WITH (" EAGER_VACUUM ");"
	"INSERT INTO store VALUES (1, ('x' || md5(gen_random_uuid()::text))::bit(62)::bigint + 1, "
	"0,"
	" sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 0, 0, 0, false);";

static const char commit_counts_table[] =
	"CREATE TABLE commit_counts (epoch bigint, commits bigint, news bigint NOT NULL,"
	" bytes bigint NOT NULL, PRIMARY KEY (epoch, commits)) WITH (" EAGER_VACUUM ")";

/* Compressing would cost more time than the trace may take. */
static const char pages_table[] =
	"CREATE TABLE pages (stream bigint, id bigint, checksum bigint NOT NULL,"
	" bytes bytea NOT NULL, PRIMARY KEY (stream, id))"
	" WITH (toast_tuple_target = 8160, " EAGER_VACUUM ");"
	"ALTER TABLE pages ALTER bytes SET STORAGE EXTERNAL";

/*
 * A frozen node may hold locks that end_lease() would wait for; see fencing.h. It reads the lease's
 * count only once it has the lock, so that no commit can follow.
 */
static const char end_lease_function[] =
	"CREATE OR REPLACE FUNCTION end_lease(its_epoch bigint, its_beat bigint) RETURNS void"
	" LANGUAGE plpgsql AS $$ DECLARE freed bigint; BEGIN"
	"  DELETE FROM beats WHERE epoch = its_epoch AND (beat = its_beat OR its_beat < 0);"
	"  IF NOT FOUND THEN RETURN; END IF;"
	"  PERFORM FROM leases WHERE epoch = its_epoch FOR NO KEY UPDATE;"
	"  UPDATE leases SET live = false, slots = 0, (commits, news, bytes) ="
	"   (SELECT commits, news, bytes FROM " COUNTED_LEASES " WHERE epoch = its_epoch)"
	"   WHERE epoch = its_epoch;"
	"  DELETE FROM commit_counts WHERE epoch = its_epoch"
	"   AND commits = (SELECT commits FROM leases WHERE epoch = its_epoch);"
	"  UPDATE messages m SET claims = m.claims - l.claims FROM loans l"
	"   WHERE l.epoch = its_epoch AND m.id = l.message_id;"
	"  WITH gone AS (DELETE FROM messages m USING loans l"
	"   WHERE l.epoch = its_epoch AND m.id = l.message_id AND m.claims <= 0"
	"   RETURNING octet_length(head) + octet_length(body) AS bytes)"
	"   SELECT coalesce(sum(bytes), 0) INTO freed FROM gone;"
	"  DELETE FROM loans WHERE epoch = its_epoch;"
	"  UPDATE store SET bytes = bytes - freed + (SELECT bytes FROM leases WHERE epoch = "
	"its_epoch);"
	"  UPDATE leases SET bytes = 0 WHERE epoch = its_epoch;"
	" END $$;";

static const char slot_functions[] =
	"CREATE FUNCTION claim_slots(my_epoch bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN"
	"  PERFORM FROM leases WHERE epoch = my_epoch FOR UPDATE;"
	"  PERFORM FROM store FOR UPDATE;"
	"  UPDATE leases SET slots = slots | ~(SELECT bit_or(slots) FROM leases)"
	"   WHERE epoch = my_epoch AND live;"
	" END $$;"
	"CREATE FUNCTION give_slots(my_epoch bigint, heir bigint, wanted bigint) RETURNS void"
	" LANGUAGE plpgsql AS $$ DECLARE given bigint; BEGIN"
	"  PERFORM FROM leases WHERE epoch IN (my_epoch, heir) ORDER BY name FOR UPDATE;"
	"  SELECT slots & wanted INTO given FROM leases WHERE epoch = my_epoch;"
	"  UPDATE leases SET slots = slots & ~given WHERE epoch = my_epoch;"
	"  UPDATE leases SET slots = slots | coalesce(given, 0) WHERE epoch = heir AND live;"
	" END $$;";

static struct parameters schema_of(const struct pg_client *client, struct slice *name)
{
	*name = slice_of(client->url->schema);
	return (struct parameters){.bytes = name, .bytes_count = 1};
}

/* Without this check, a missing USAGE right would be reported as missing tables. */
static void check_schema_usage(struct pg_client *client)
{
	struct slice name;

	if (pg_query_number(client, "SELECT NOT has_schema_privilege($1::text, 'USAGE')",
			    schema_of(client, &name)))
		status_set(&client->failure, STATUS_FORBIDDEN,
			   "The login \"%s\" may not use the schema of %s; make it a member of the "
			   "role that owns the store.",
			   PQuser(client->handle), client->url->label);
}

struct store_metadata pg_read_metadata(struct pg_client *client)
{
	struct store_metadata metadata = {.is_empty = true};
	struct slice name;
	PGresult *found = pg_query(
		client,
		"SELECT count(*), count(*) FILTER (WHERE relname IN ('store', 'leases', 'beats'))"
		" FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
		" WHERE nspname = $1::text",
		schema_of(client, &name));

	metadata.exists = found && result_number(found, 0, 0);
	if (metadata.exists && result_number(found, 0, 1) != 3)
		status_set(&client->failure, STATUS_INVALID,
			   "The schema of %s holds tables that are not Penstock's; choose another "
			   "with schema=NAME in the URL.",
			   client->url->label);
	PQclear(found);
	if (!metadata.exists)
		return metadata;

	check_schema_usage(client);

	int64_t format = pg_query_number(client, "SELECT format FROM store", PG_NONE);

	if (!pg_failed(client) && (format < 1 || format > FORMAT_VERSION))
		status_set(&client->failure, STATUS_INVALID,
			   "The store %s has format %" PRId64
			   ", and this Penstock reads format %d; "
			   "run the newer Penstock that wrote it.",
			   client->url->label, format, FORMAT_VERSION);
	found = pg_query(client,
			 "SELECT NOT EXISTS (SELECT FROM records), lacks_commits, identity,"
			 " history, last_epoch, secret FROM store",
			 PG_NONE);
	if (PQntuples(found)) {
		metadata.is_empty = result_number(found, 0, 0);
		metadata.lacks_commits = result_number(found, 0, 1);
		metadata.identity = (uint64_t)result_number(found, 0, 2);
		metadata.history = (uint64_t)result_number(found, 0, 3);
		metadata.last_epoch = (uint64_t)result_number(found, 0, 4);
		slice_copy(metadata.secret,
			   slice_prefix(result_bytes(found, 0, 5), CLUSTER_SECRET_BYTES));
	}
	PQclear(found);
	return metadata;
}

static void execute_on_schema(struct pg_client *client, const char *verb)
{
	struct buffer sql = {0};

	buffer_printf(&sql, "%s \"%s\"", verb, client->url->schema);
	pg_execute(client, buffer_string(&sql));
	buffer_free(&sql);
}

/* The lock serialises nodes that start together. */
static void begin_schema_change(struct pg_client *client)
{
	struct slice name;

	pg_execute(client, "BEGIN");
	PQclear(pg_query(client, "SELECT pg_advisory_xact_lock(hashtext($1::text))",
			 schema_of(client, &name)));
}

static void create_commit_counts(struct pg_client *client)
{
	pg_execute(client, commit_counts_table);
	pg_execute(client, fencing_sql_functions);
	pg_execute(client, end_lease_function);
}

void pg_create_schema(struct pg_client *client)
{
	struct slice name;

	begin_schema_change(client);
	/* The schema may exist, but empty. */
	if (!pg_query_number(client, "SELECT count(*) FROM pg_namespace WHERE nspname = $1::text",
			     schema_of(client, &name)))
		execute_on_schema(client, "CREATE SCHEMA");
	if (!pg_read_metadata(client).exists) {
		pg_execute(client, tables);
		pg_execute(client, slot_functions);
		create_commit_counts(client);
		pg_execute(client, pages_table);
	}
	pg_execute(client, "COMMIT");
}

void pg_upgrade_schema(struct pg_client *client)
{
	if (!pg_query_number(client,
			     "SELECT count(*) FROM pg_class WHERE oid = 'store'::regclass"
			     " AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')",
			     PG_NONE))
		return;
	/* Running nodes would queue behind this lock, so give up soon; a later start retries. */
	pg_execute(client, "SET LOCAL lock_timeout = '200ms';" GIVE_STORE_REPLICA_IDENTITY);
	if (strcmp(client->sqlstate, SQLSTATE_LOCK_TIMEOUT) == 0)
		pg_clear_error(client);
}

/* What is created must belong to the store's owner, since other nodes may have other logins. */
static void act_as_owner(struct pg_client *client)
{
	if (!pg_query_number(client,
			     "SELECT count(set_config('role', pg_get_userbyid(relowner), true))"
			     " FROM pg_class WHERE oid = 'leases'::regclass"
			     " AND pg_has_role(session_user, relowner, 'MEMBER')",
			     PG_NONE) &&
	    !pg_failed(client))
		status_set(&client->failure, STATUS_FORBIDDEN,
			   "The login \"%s\" may not upgrade the tables of %s; make it a member of "
			   "the role that owns the store.",
			   PQuser(client->handle), client->url->label);
}

/* Reads the catalog with a query, which sees a table that was added while it waited for a lock. */
bool pg_has_table(struct pg_client *client, const char *name)
{
	return pg_query_number(client,
			       "SELECT count(*) FROM pg_class WHERE relname = $1::text"
			       " AND relnamespace = (SELECT relnamespace FROM pg_class"
			       " WHERE oid = 'leases'::regclass)",
			       (struct parameters){PG_BYTES(slice_of(name))});
}

void pg_create_pages(struct pg_client *client)
{
	act_as_owner(client);
	pg_execute(client, pages_table);
}

/* Running nodes of format 1 go on calling begin_commit() and publish(), so those are left. */
void pg_add_tables(struct pg_client *client)
{
	begin_schema_change(client);
	if (!pg_has_table(client, "commit_counts")) {
		act_as_owner(client);
		create_commit_counts(client);
	}
	if (!pg_has_table(client, "pages"))
		pg_create_pages(client);
	pg_execute(client, "COMMIT");
}

void pg_raise_format(struct pg_client *client)
{
	PQclear(pg_query(client, "UPDATE store SET format = $1::int8 WHERE format < $1::int8",
			 (struct parameters){PG_NUMBERS(FORMAT_VERSION)}));
}

/* The schema itself stays, with the rights that an administrator has granted on it. */
void pg_drop_schema(struct pg_client *client)
{
	pg_execute(client,
		   "DROP FUNCTION IF EXISTS begin_commit, publish, open_commit, publish_commit;"
		   "DROP FUNCTION end_lease, claim_slots, give_slots;"
		   "DROP TABLE IF EXISTS commit_counts, pages;"
		   "DROP TABLE store, leases, beats, news, records, entries, messages, loans");
}

static bool server_has(struct pg_client *client, const char *setting, const char *value)
{
	return pg_query_number(client, "SELECT current_setting($1::text) = $2::text",
			       (struct parameters){PG_BYTES(slice_of(setting), slice_of(value))});
}

const char *pg_check_server(struct pg_client *client)
{
	if (!pg_failed(client) && PQserverVersion(client->handle) < OLDEST_SERVER)
		status_set(&client->failure, STATUS_UNSUPPORTED,
			   "The server of %s is older than PostgreSQL 14; upgrade it.",
			   client->url->label);
	if (server_has(client, "fsync", "off"))
		status_set(&client->failure, STATUS_INVALID,
			   "The server of %s has fsync = off, so a power cut would lose confirmed "
			   "messages; turn that on.",
			   client->url->label);
	if (server_has(client, "full_page_writes", "off"))
		return "PostgreSQL has full_page_writes = off, so a power cut can damage the "
		       "store; "
		       "turn that on, unless its file system never writes part of a page.";
	if (client->url->has_several_hosts && server_has(client, "synchronous_standby_names", ""))
		return "store.url has several hosts, but PostgreSQL waits for no standby, so a "
		       "promoted one may lack confirmed messages; set synchronous_standby_names.";
	if (server_has(client, "autovacuum", "off"))
		return "PostgreSQL has autovacuum = off, so the store will grow until its disk is "
		       "full; turn that on.";
	return NULL;
}
