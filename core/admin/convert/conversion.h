/*
 * The state of one conversion: how its parts read attributes, and how they add to the report. Any
 * thread.
 *
 * A part takes what it carries over or reports. leftovers.h reports whatever no part has taken.
 */
#pragma once

#include "admin/convert/convert.h"
#include "admin/convert/placeholders.h"
#include "admin/convert/xml.h"
#include "base/limits.h"
#include "message/name.h"

enum {
	MAX_NOTES =
		2 * LIMIT_XML_ELEMENTS, /* one more is kept, which shows that there were too many */

	/* Groups and users multiply the entries of an authorization map, so the product is bounded.
	 */
	MAX_RIGHTS = 100000,
};

struct conversion {
	struct placeholders placeholders;
	ARRAY_OF(char *) texts; /* what conversion_text() has returned */
	json_t *user_file;      /* users.properties as an object, or NULL */
	json_t *group_file;     /* groups.properties as an object, or NULL */

	/* For each type of destination, an object of attributes by pattern or by name. */
	json_t *policies[DESTINATION_TOPIC + 1];
	json_t *destinations[DESTINATION_TOPIC + 1];
	json_t *users;          /* a list, as in a definitions file */
	json_t *settings;       /* an object of strings */
	json_t *virtual_queues; /* an object whose keys are the patterns of virtual topics' queues
				 */
	conversion_notes notes;
	size_t rights_count; /* given to a group or a user so far; none is added past MAX_RIGHTS */
	int64_t idle_ms;     /* the longest that a policy entry keeps an idle destination, or 0 */
};

/* What a note is about: an element, or with `attribute` one of its attributes. */
struct xml_place {
	struct xml_element *element;
	const char *attribute;
};

#define AT(at_element, at_attribute) \
	((struct xml_place){.element = (at_element), .attribute = (at_attribute)})

PRINTF_LIKE(4)
void conversion_note(struct conversion *conversion, enum note_kind kind, struct xml_place place,
		     const char *format, ...);

/* Reports that a check has refused what is at `place`. */
void conversion_omit(struct conversion *conversion, struct xml_place place,
		     const struct status *refusal);

/*
 * The readers take the attribute and resolve its placeholders. If it is absent, they return NULL
 * data or the fallback. They do the same if it cannot be read, and report that.
 */
struct slice conversion_text(struct conversion *conversion, struct xml_place place);
bool conversion_flag(struct conversion *conversion, struct xml_place place, bool fallback);
int64_t conversion_integer(struct conversion *conversion, struct xml_place place, int64_t fallback);
double conversion_real(struct conversion *conversion, struct xml_place place, double fallback);

/* As conversion_text(), but an absent attribute gives `fallback`. */
struct slice conversion_text_or(struct conversion *conversion, struct xml_place place,
				const char *fallback);

/* As conversion_text(), and also reports an absent attribute. */
struct slice conversion_required(struct conversion *conversion, struct xml_place place);

/* Recommends a setting, or reports why it cannot have that value. */
void conversion_recommend(struct conversion *conversion, struct xml_place place, const char *key,
			  struct slice value);

/* The object under `name` in `objects`, which is added if it is missing. Borrowed. */
json_t *conversion_member(json_t *objects, struct slice name);

/* The name itself, except that ActiveMQ's default dead-letter queue becomes Penstock's. */
struct slice conversion_name(enum destination_type type, struct slice name);
