/*
 * The API's conventions for writing values as JSON. Any thread. Every json_t that is returned is a
 * new reference, unless its comment says otherwise.
 */
#pragma once

#include <jansson.h>

#include "admin/server/server.h"
#include "broker/attributes/attribute_schema.h"

/* Bytes that are not UTF-8 become U+FFFD, since JSON cannot carry them. */
json_t *output_text(struct slice text);
json_t *output_text_or_null(struct slice text);

/* A string, since JavaScript rounds integers above 2^53. Null for 0. */
json_t *output_id(uint64_t id);
json_t *output_count(uint64_t count);

/* RFC 3339 in UTC. Null for 0. */
json_t *output_time(int64_t ms);

json_t *output_ref(struct queue_ref ref);
json_t *output_value(struct value value);
json_t *output_base64(struct slice bytes);

/* A list of strings, or null if `words` is NULL. */
json_t *output_words(const char *const *words);

/* Null if `ms` is negative. */
json_t *output_duration(int64_t ms);

json_t *output_attribute(const struct attribute *attribute, const void *values);

/* Adds a field for each attribute that is not secret, and returns the same object. */
json_t *output_attributes(json_t *object, const struct schema *schema, const void *values);

/* An object of only the attributes that the list of properties sets. */
json_t *output_own_attributes(const struct schema *schema, struct slice properties);

/* Null if nothing is paused. */
json_t *output_pause(const struct pause *pause);

/* Takes the value. */
void output_set(json_t *object, const char *name, json_t *value);

/* Leaves the field out if the text is empty. */
void output_set_text(json_t *object, const char *name, struct slice text);

/*
 * Sets `template` and `arguments`, with which a client can translate the sentence. If `spans` is
 * NULL, they are null and an empty list.
 */
void output_set_template(json_t *object, struct slice sentence, const struct argument_spans *spans);

/* Takes both. `next` is a cursor, or null after the last page. */
json_t *output_page(json_t *items, json_t *next);

/* Takes the value, and adds it as one line of text. */
void output_add_line(struct buffer *out, json_t *value);

/* A page of a list whose cursor is an id. */
struct id_page {
	json_t *items;
	size_t limit;
	uint64_t next_id;
};

/* Whether there is room for another item. If not, `id` is the cursor that leads to it. */
bool id_page_has_room(struct id_page *page, uint64_t id);

/* Takes the item. Returns true, so that it can end a callback that asks for more items. */
bool id_page_add(struct id_page *page, json_t *item);

/* Takes the page's items. */
json_t *id_page_json(struct id_page *page);
