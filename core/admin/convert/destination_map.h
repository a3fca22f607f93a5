/*
 * One of ActiveMQ's maps from patterns of destinations to entries, such as <policyMap>. Any thread.
 *
 * In such a map the most specific entry applies whole, whereas Penstock merges all the policies
 * that match. So each entry is given the defaults of the attributes that it must not inherit.
 */
#pragma once

#include "admin/convert/conversion.h"
#include "message/property.h"

struct mapped_pattern {
	struct xml_element *element;
	enum destination_type type;
	struct slice pattern;
	json_t *attributes;
};

typedef ARRAY_OF(struct mapped_pattern) mapped_patterns;

/*
 * Lists the valid patterns in the element's attributes `queue` and `topic`, without attributes. A
 * default entry stands for `>` of both types. An element that yields none is reported and taken
 * whole. The caller frees the array.
 */
mapped_patterns mapped_patterns_of(struct conversion *conversion, struct xml_element *element,
				   bool is_default);

/* Sets a destination's attribute in `attributes`, or reports why it cannot have that value. */
void map_set_attribute(struct conversion *conversion, struct xml_place place, json_t *attributes,
		       const char *name, struct value value);

/* How to read one kind of map. */
struct map_syntax {
	const char *list;  /* the element that holds the entries */
	const char *entry; /* the element of an entry */
	void (*read)(struct conversion *conversion, struct xml_element *element,
		     enum destination_type type, json_t *attributes);
};

/* Adds the policies that do what the map's entries and its <defaultEntry> do. */
void destination_map_convert(struct conversion *conversion, struct xml_element *map,
			     const struct map_syntax *syntax);
