/*
 * An XML document as a tree of elements, parsed by Expat within fixed limits. Any thread.
 *
 * Names are local, without their namespace, and text between elements is not kept. A reader takes
 * each element and attribute that it deals with, so that the rest can be found afterwards.
 */
#pragma once

#include "base/array.h"
#include "base/slice.h"
#include "base/status.h"

struct xml_attribute {
	char *name;
	char *value;
	bool is_taken;
};

struct xml_element {
	char *name;
	unsigned line;
	bool is_taken;
	ARRAY_OF(struct xml_attribute) attributes;
	struct xml_element *parent;
	struct xml_element *first_child;
	struct xml_element *next_sibling;
};

/* Returns the root, or NULL. A document that refers to anything outside itself is refused. */
struct xml_element *xml_parse(struct slice bytes, struct status *status);
void xml_free(struct xml_element *root);

/* Each of the following accepts NULL as an element without attributes or children. */

#define xml_each(child, parent)                                                       \
	for (struct xml_element * (child) = xml_first_child(parent); (child) != NULL; \
	     (child) = (child)->next_sibling)

static inline struct xml_element *xml_first_child(const struct xml_element *parent)
{
	return parent ? parent->first_child : NULL;
}

/* The element after `element` in the order of the document, as long as it is within `root`. */
struct xml_element *xml_next(const struct xml_element *element, const struct xml_element *root);

bool xml_is(const struct xml_element *element, const char *name);
struct xml_attribute *xml_find_attribute(const struct xml_element *element, const char *name);

/* Takes the element if it has that name. */
bool xml_take_if(struct xml_element *element, const char *name);

/* Takes the first child of that name that is not taken yet. NULL if there is none. */
struct xml_element *xml_take_child(struct xml_element *parent, const char *name);

/* Takes the element with its attributes and all that it contains. */
void xml_take_whole(struct xml_element *element);
