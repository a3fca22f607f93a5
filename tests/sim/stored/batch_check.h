/*
 * The steps in which the model of the store checks one batch. Private to this folder.
 */
#pragma once

#include "sim/fail.h"
#include "sim/stored/situations.h"
#include "sim/stored/store_model.h"

/* store_model.c */

/* Creates the entry if it is new, and notes its row as it was before the batch. */
struct stored_entry *store_model_touch(struct store_model *store, uint64_t entry_id);

/* The number of the message with that id in the store, or 0 if it is not known. */
unsigned store_model_number(const struct store_model *store, uint64_t message_id);

/* Where the entry is stored. In the outbox, it counts as being in its target. */
const struct stored_row *stored_entry_row(const struct stored_entry *entry);

/* The index of the first page that is not before that one. */
size_t store_model_page_index(const struct store_model *store, uint64_t stream, uint64_t id);

/* NULL unless the job has been stored. */
struct stored_job *store_model_job(const struct store_model *store, uint64_t id);
struct stored_job *store_model_obtain_job(struct store_model *store, uint64_t id);
uint64_t stored_job_skipped(const struct stored_job *job);

/* events.c */

/* Call after a part of the page is stored or deleted. One batch may both fill and prune a page. */
void events_note_page(struct store_model *store, uint64_t page_id, bool is_put);

/* Adds what the batch has added to the trace to `events`, and checks each event by itself. */
void events_read_new(struct store_model *store);

/* Leaves out the event's page. */
struct stored_event event_convert(const struct store_model *store, const struct trace_event *event);
bool event_is_stored(const struct store_model *store, const struct stored_event *event);

/* The client that an encoded actor is, or NOBODY. */
int client_of_actor(struct slice actor);

/* rows.c */

/* Requires the new events to lead from each entry's old row to its new one. */
void rows_check(struct store_model *store);

/* archives.c */

struct stored_archive *archives_find(const struct store_model *store, uint64_t id);
struct stored_archive *archives_touch(struct store_model *store, uint64_t id);
void archives_read_new(struct store_model *store);
void archives_check_arrivals(struct store_model *store);

/* Checks why each entry has left its archive, and then drops it. */
void archives_check_removals(struct store_model *store);

/* restores.c */

/* Requires each event of a restore or its like to have taken an entry out of the trash. */
void restores_check_events(struct store_model *store);

/* Returns how many of the archive's removed entries a job has dealt with. */
uint64_t restores_check(struct store_model *store, struct stored_archive *archive);

/* replays.c */

void replays_check(struct store_model *store);
