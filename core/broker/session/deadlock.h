/*
 * Ends waits that nothing else would. Loop thread.
 *
 * A transaction holds room in a queue with what it has sent or acknowledged, and in an ordered
 * queue also with all that waits behind what it has acknowledged. If it then has to wait, those
 * ahead of it in line may be waiting for that very room, or transactions for each other's. In a
 * cluster, each node tells the others which sessions only transactions hold up.
 */
#pragma once

struct broker;

/* A send of a transaction has begun to wait. */
void deadlock_watch(struct broker *broker);
