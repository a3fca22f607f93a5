/* The X/Open switch, as a transaction manager drives it. One process prepares, and the next
 * decides. */
#include <stdio.h>

#include "exercise.h"

enum {
	RMID = 7
};

static struct xa_switch_t *const xa = &penstock_xa_switch;

static XID xid_of(char name)
{
	return (XID){1, 2, 1, {name, '\0', 'b'}};
}

static penstock_session *open_manager(void)
{
	char info[256];
	penstock_session *session;

	snprintf(info, sizeof(info), "url=%s; user=" USER ";password=" PASSWORD, url);
	CHECK(xa->xa_open_entry((char[]){"colour=red"}, RMID, TMNOFLAGS) == XAER_INVAL);
	CHECK(xa->xa_open_entry(info, RMID, TMNOFLAGS) == XA_OK);
	OK(penstock_xa_session(RMID, &session));
	return session;
}

static void work(penstock_session *session, penstock_consumer *consumer, XID *xid,
		 const char *letter, long ending)
{
	CHECK(xa->xa_start_entry(xid, RMID, TMNOFLAGS) == XA_OK);
	expect_letters(consumer, letter, 0);
	CHECK(xa->xa_end_entry(xid, RMID, TMSUSPEND) == XA_OK);
	CHECK(xa->xa_start_entry(xid, RMID, TMRESUME) == XA_OK);
	send_letters(session, penstock_queue("out"), letter);
	CHECK(xa->xa_end_entry(xid, RMID, ending) == XA_OK);
}

void xa_before_crash(void)
{
	penstock_connection *plain = connect_with(open_factory());
	penstock_session *sender = open_session(plain, PENSTOCK_AUTO_ACKNOWLEDGE);
	penstock_session *session = open_manager();
	penstock_consumer *consumer = open_consumer(session, "in");
	XID xids[] = {xid_of('f'), xid_of('a'), xid_of('b'), xid_of('c')};

	send_letters(sender, penstock_queue("in"), "a");
	work(session, consumer, &xids[0], "a", TMFAIL);
	CHECK(xa->xa_prepare_entry(&xids[0], RMID, TMNOFLAGS) == XA_RBROLLBACK);
	work(session, consumer, &xids[1], "a", TMSUCCESS);
	CHECK(xa->xa_commit_entry(&xids[1], RMID, TMONEPHASE) == XA_OK);

	send_letters(sender, penstock_queue("in"), "bc");
	work(session, consumer, &xids[2], "b", TMSUCCESS);
	work(session, consumer, &xids[3], "c", TMSUCCESS);
	CHECK(xa->xa_prepare_entry(&xids[2], RMID, TMNOFLAGS) == XA_OK);
	CHECK(xa->xa_prepare_entry(&xids[3], RMID, TMNOFLAGS) == XA_OK);
	CHECK(penstock_commit(session) == PENSTOCK_ILLEGAL_STATE);
	OK(penstock_connection_close(plain));
	ask_for("crash");
	CHECK(xa->xa_close_entry(NULL, RMID, TMNOFLAGS) == XA_OK);
}

void xa_after_crash(void)
{
	XID found[2];
	XID unknown = xid_of('u');

	open_manager();
	CHECK(xa->xa_recover_entry(&found[0], 1, RMID, TMSTARTRSCAN) == 1);
	CHECK(xa->xa_recover_entry(&found[1], 1, RMID, TMNOFLAGS) == 1);
	CHECK(xa->xa_recover_entry(found, 2, RMID, TMENDRSCAN) == 0);
	for (int i = 0; i < 2; i++) {
		CHECK(found[i].formatID == 1 && found[i].gtrid_length == 2 &&
		      found[i].data[2] == 'b');
		CHECK((found[i].data[0] == 'b' ? xa->xa_commit_entry : xa->xa_rollback_entry)(
			      &found[i], RMID, TMNOFLAGS) == XA_OK);
	}
	CHECK(xa->xa_recover_entry(found, 2, RMID, TMSTARTRSCAN | TMENDRSCAN) == 0);
	CHECK(xa->xa_commit_entry(&unknown, RMID, TMNOFLAGS) == XAER_NOTA);
	CHECK(xa->xa_close_entry(NULL, RMID, TMNOFLAGS) == XA_OK);

	penstock_connection *connection = connect_with(open_factory());

	expect_queue(connection, "out", "ab");
	expect_queue(connection, "in", "c");
	OK(penstock_connection_close(connection));
}
