/*
 * What the rules allow, knowing nothing of how the broker does it.
 *
 * The model is told what was asked. After each step it is shown what the broker holds, and every
 * difference must have a cause. It is plain data, so a copy is what a crash must come back to.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sim_place {
	QUEUE_A,
	QUEUE_B,
	QUEUE_C,
	TAKES_ALL, /* two durable subscriptions of one topic */
	TAKES_ODD,
	DEAD,
	PLACE_COUNT,
	TOPIC = TAKES_ALL, /* as the target of a send */
};

enum {
	MOST_MESSAGES = 120, /* each has a number from 1, which is also the size of its body */
	MOST_UNITS = 60,
	NOBODY = -1,
};

struct item {
	enum {
		ITEM_NONE,
		ITEM_OFFERED,
		ITEM_PRESENT
	} stage;
	uint64_t id;
	enum sim_place place;
	enum sim_place origin; /* of a dead letter */
	uint64_t position;
	unsigned priority;
	bool persistent;
	int64_t due_ms;
	int64_t expires_ms;
	int sender;
	int holder;
	int sent_in; /* units, or 0 */
	int acked_in;
	bool acked;
	bool covered; /* by the job */
	bool ready;
	unsigned attempts;     /* deliveries from where it is */
	unsigned changed_turn; /* when it came to where it is, or went */
	unsigned landed_turn;
};

/* A transaction. */
struct unit {
	enum {
		UNIT_OPEN,
		UNIT_PREPARED,
		UNIT_COMMITTING,
		UNIT_COMMITTED,
		UNIT_ROLLED_BACK
	} stage;
	unsigned changed_turn;
};

struct place_rules {
	int64_t most_messages; /* or -1 */
	unsigned redeliveries;
	bool evicts;
	bool stops_producers;
	bool stops_consumers;
};

struct job_model {
	enum {
		NO_JOB,
		MOVES,
		REPRIORITIZES,
		PURGES,
		RETRIES
	} action;
	enum sim_place source;
	enum sim_place target;
	unsigned priority;
	bool only_odd;
	unsigned changed;
	unsigned unsure; /* that it may have dealt with in the turn in which they died */
};

struct model {
	struct item items[MOST_MESSAGES + 1][2]; /* a publication has two */
	struct unit units[MOST_UNITS + 1];
	struct place_rules rules[PLACE_COUNT];
	struct job_model job;
	unsigned turn;
};

/* One entry, as the broker has it. */
struct sighting {
	unsigned number;
	uint64_t id;
	enum sim_place place;
	uint64_t position;
	unsigned priority;
	enum {
		SEEN_READY,
		SEEN_WAITING,
		SEEN_IN_FLIGHT,
		SEEN_HELD
	} state;
};

struct census {
	struct sighting entries[4 * MOST_MESSAGES];
	size_t count;
};

struct handing {
	unsigned number;
	uint64_t id;
	int consumer;
	bool wants_only_odd;
	unsigned durable_turn;
};

#define each_item(name, model)                                                                     \
	for (struct item * (name) = (model)->items[1]; (name) < (model)->items[MOST_MESSAGES] + 2; \
	     (name)++)

unsigned model_number_of(const struct model *model, const struct item *item);
struct item *model_find(struct model *model, uint64_t id);

void model_offer(struct model *model, unsigned number, struct item item);
void model_withdraw(struct model *model, unsigned number);
void model_roll_back(struct model *model, int unit);
void model_start_job(struct model *model, struct job_model job);
void model_end_job(struct model *model, bool ran_to_its_end, uint64_t done, uint64_t skipped);

/* Takes in one step: what the broker holds now, and what it delivered on the way. */
void model_follow(struct model *model, const struct census *census, const struct handing *handings,
		  size_t handing_count, int64_t now_ms);

/* Forgets what a crash may forget. */
void model_crash(struct model *model);

/* Whether it is exactly what the broker has loaded. */
bool model_agrees(struct model *model, const struct census *census);
