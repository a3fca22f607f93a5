#include "auth/check_queue.h"
#include "support/unit.h"

#include <stdlib.h>

enum {
	PATIENCE_MS = 30000,
	MOST_TICKETS = MAX_RUNNING_CHECKS + MAX_WAITING_CHECKS + 1,
	BUSY_HOSTS = MAX_RUNNING_CHECKS / MAX_RUNNING_CHECKS_PER_HOST,
};

struct checks {
	struct check_queue queue;
	struct check_ticket tickets[MOST_TICKETS];
	size_t count;
	size_t finished;
	int64_t now_ms;
};

static struct checks *checks_create(void)
{
	struct checks *checks = NEW(struct checks);

	check_queue_init(&checks->queue);
	return checks;
}

/* Offers `count` checks of one host, and returns how many were added. */
static size_t offer(struct checks *checks, uint8_t host, size_t count)
{
	size_t before = checks->count;

	while (count--)
		checks->count += check_queue_add(&checks->queue, &checks->tickets[checks->count],
						 &(struct digest){.bytes = {host}}, PATIENCE_MS,
						 checks->now_ms);
	return checks->count - before;
}

/* Ends the oldest check, and returns the one that runs in its place. */
static struct check_ticket *finish_oldest(struct checks *checks)
{
	check_queue_remove(&checks->queue, &checks->tickets[checks->finished++]);
	return check_queue_take(&checks->queue);
}

static void checks_free(struct checks *checks)
{
	while (checks->finished < checks->count)
		check_queue_remove(&checks->queue, &checks->tickets[checks->finished++]);
	assert_int_equal(checks->queue.hosts.count, 0);
	free(checks);
}

TEST(password_checks_of_a_host_wait_in_order_and_hold_up_no_other_host)
{
	struct checks *checks = checks_create();

	assert_int_equal(offer(checks, 1, 100), 100);
	assert_int_equal(offer(checks, 2, 1), 1);

	assert_false(check_ticket_waits(&checks->tickets[100]));
	assert_null(check_queue_take(&checks->queue));
	for (size_t next = MAX_RUNNING_CHECKS_PER_HOST; next < 100; next++)
		assert_ptr_equal(finish_oldest(checks), &checks->tickets[next]);
	checks_free(checks);
}

TEST(hosts_take_turns_at_password_checks)
{
	struct checks *checks = checks_create();

	for (unsigned host = 0; host < BUSY_HOSTS; host++)
		offer(checks, (uint8_t)host, MAX_RUNNING_CHECKS_PER_HOST);
	offer(checks, 100, 10);
	offer(checks, 101, 1);

	const struct check_ticket *waiting = &checks->tickets[MAX_RUNNING_CHECKS];

	assert_null(check_queue_take(&checks->queue));
	assert_ptr_equal(finish_oldest(checks), &waiting[0]);
	assert_ptr_equal(finish_oldest(checks), &waiting[10]);
	assert_ptr_equal(finish_oldest(checks), &waiting[1]);
	checks_free(checks);
}

TEST(waiting_password_checks_are_bounded_for_a_host_and_in_all)
{
	struct checks *checks = checks_create();

	assert_int_equal(offer(checks, 0, MOST_TICKETS),
			 MAX_RUNNING_CHECKS_PER_HOST + MAX_WAITING_CHECKS_PER_HOST);
	for (unsigned host = 1; host < 2 * BUSY_HOSTS; host++)
		offer(checks, (uint8_t)host, MOST_TICKETS);

	assert_int_equal(checks->count, MAX_RUNNING_CHECKS + MAX_WAITING_CHECKS);
	checks_free(checks);
}

TEST(a_password_check_is_refused_behind_one_that_has_waited_too_long)
{
	struct checks *checks = checks_create();

	offer(checks, 1, MAX_RUNNING_CHECKS_PER_HOST + 1);
	checks->now_ms = PATIENCE_MS - 1;
	assert_int_equal(offer(checks, 1, 1), 1);
	checks->now_ms = PATIENCE_MS;
	assert_int_equal(offer(checks, 1, 1), 0);

	finish_oldest(checks);
	assert_int_equal(offer(checks, 1, 1), 1);
	checks_free(checks);
}
