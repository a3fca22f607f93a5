#include "store/postgres/fencing.h"

#include <inttypes.h>
#include <string.h>

#define SQLSTATE_NO_PRIVILEGE "42501"

/*
 * open_commit() is the first statement of every commit. It checks the writer's own lease, and locks
 * it so that it cannot end before the commit does. publish_commit() is the last statement of a
 * commit that has a changelog entry or fences: it numbers the entry, and checks the other nodes'
 * leases. `gate` is the fence counter; see schema.c.
 */
const char fencing_sql_functions[] =
	"CREATE FUNCTION open_commit(my_epoch bigint, my_number bigint, growth bigint,"
	" gate_step bigint, my_name text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN"
	"  PERFORM FROM leases WHERE name = my_name AND epoch = my_epoch AND live"
	"   FOR NO KEY UPDATE;"
	"  IF FOUND THEN"
	"   UPDATE commit_counts SET commits = my_number, bytes = bytes + growth, news = 0"
	"    WHERE epoch = my_epoch AND commits = my_number - 1;"
	"  END IF;"
	"  IF NOT FOUND THEN RAISE SQLSTATE '" SQLSTATE_OUT_OF_TURN "'; END IF;"
	"  IF gate_step <> 0 THEN"
	"   UPDATE leases SET gate = gate + gate_step WHERE name = my_name;"
	"  END IF;"
	" END $$;"
	"CREATE FUNCTION publish_commit(my_epoch bigint, my_number bigint, told bytea,"
	" epochs bigint[], gates bigint[])"
	" RETURNS bigint LANGUAGE plpgsql AS $$ DECLARE taken bigint; BEGIN"
	"  UPDATE store SET last_news = last_news + 1 RETURNING last_news INTO taken;"
	"  IF EXISTS (SELECT FROM unnest(epochs, gates) AS w (epoch, gate) WHERE NOT EXISTS"
	"   (SELECT FROM leases l WHERE l.epoch = w.epoch AND l.gate = w.gate AND l.live))"
	"  THEN RAISE SQLSTATE '" SQLSTATE_FENCED "'; END IF;"
	"  INSERT INTO news VALUES (taken, my_epoch, told);"
	"  UPDATE commit_counts SET news = taken WHERE epoch = my_epoch AND commits = my_number;"
	"  RETURN taken;"
	" END $$;";

/* Limited to this database, since a copy of the store in another has the same identity. */
#define OTHER_CONNECTIONS \
	"pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"

/*
 * Finds pairs of logins in which the actor may not terminate the target's connections, and whether
 * the target is a superuser.
 */
static const char missing_right[] =
	"WITH others AS (SELECT DISTINCT usename FROM " OTHER_CONNECTIONS
	"  AND application_name LIKE format('penstock %s %%', $1::int8)),"
	" pairs (actor, target) AS (SELECT session_user, usename FROM others"
	"  UNION ALL SELECT usename, session_user FROM others)"
	" SELECT quote_ident(actor), quote_ident(target), t.rolsuper FROM pairs"
	" JOIN pg_roles a ON a.rolname = actor JOIN pg_roles t ON t.rolname = target"
	" WHERE NOT a.rolsuper AND (t.rolsuper OR NOT (pg_has_role(actor, target, 'USAGE')"
	"  OR pg_has_role(actor, 'pg_signal_backend', 'USAGE')))";

/* `thread` is a LIKE pattern. */
static void terminate(struct pg_client *client, uint64_t identity, uint64_t epoch,
		      const char *thread)
{
	struct buffer sql = {0};

	buffer_printf(
		&sql,
		"SET LOCAL ROLE NONE; SELECT pg_terminate_backend(pid) FROM " OTHER_CONNECTIONS
		" AND application_name LIKE 'penstock %" PRIu64 " %" PRIu64 " %s'",
		identity, epoch, thread);
	pg_execute(client, buffer_string(&sql));
	buffer_free(&sql);
}

void fencing_name_connection(struct pg_client *client, uint64_t identity, uint64_t epoch,
			     const char *thread)
{
	struct buffer sql = {0};

	buffer_printf(&sql, "SET application_name = 'penstock %" PRIu64 " %" PRIu64 " %s'",
		      identity, epoch, thread);
	pg_execute(client, buffer_string(&sql));
	buffer_free(&sql);
	terminate(client, identity, epoch, thread);
}

void fencing_terminate_connections(struct pg_client *client, int64_t epoch, int64_t renewals)
{
	int64_t identity = pg_query_number(client,
					   "SELECT identity FROM store, beats WHERE epoch = $1"
					   " AND (beat = $2 OR $2 < 0)",
					   (struct parameters){PG_NUMBERS(epoch, renewals)});

	if (!identity)
		return;
	terminate(client, (uint64_t)identity, (uint64_t)epoch, "%");
	if (strcmp(client->sqlstate, SQLSTATE_NO_PRIVILEGE) == 0)
		status_set(
			&client->failure, STATUS_FORBIDDEN,
			"The login \"%s\" may not end the connections of a broker that has stopped "
			"answering on %s; grant it pg_signal_backend, or give every broker the "
			"same login.",
			PQuser(client->handle), client->url->label);
}

void fencing_check_rights(struct pg_client *client, uint64_t identity)
{
	PGresult *found =
		pg_query(client, missing_right, (struct parameters){PG_NUMBERS((int64_t)identity)});

	if (PQntuples(found)) {
		const char *actor = PQgetvalue(found, 0, 0);
		const char *target = PQgetvalue(found, 0, 1);

		if (result_number(found, 0, 2))
			status_set(&client->failure, STATUS_FORBIDDEN,
				   "Only a superuser may end its connections; give every node the "
				   "same login, or none that is a superuser.");
		else
			status_set(&client->failure, STATUS_FORBIDDEN,
				   "Run \"GRANT pg_signal_backend TO %s, %s\", with logins that "
				   "inherit rights, or give every node the same login.",
				   actor, target);
		status_prefix(&client->failure,
			      "A node that logs in to %s as %s could not replace a frozen one that "
			      "logs in as %s. ",
			      client->url->label, actor, target);
	}
	PQclear(found);
}
