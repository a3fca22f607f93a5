/*
 * Deadlock detection among transactions whose sends are parked. Loop thread.
 *
 * A transaction holds room in a queue with what it has sent or acknowledged. In an ordered queue,
 * it also holds the room of everything behind what it has acknowledged. If one of its sends is then
 * parked, the sends ahead of it may be waiting for that room, or two transactions for each other's.
 * A periodic check admits the transaction out of turn in the first case, and refuses a victim in
 * the second.
 *
 * In a cluster, each node reports which of its sessions are blocked by transactions alone, so that
 * a cycle across nodes is found too.
 */
#pragma once

struct broker;

/* Schedules a check. Call when a transaction's send is parked. */
void deadlock_watch(struct broker *broker);
