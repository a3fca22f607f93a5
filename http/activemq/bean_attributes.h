/*
 * The attributes of each kind of bean, under ActiveMQ's names. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "http/activemq/beans.h"

/* For each kind of bean, a bit for each of its attributes that was chosen. */
struct attribute_set {
	uint64_t bits[BEAN_PRODUCER + 1];
};

struct attribute_set attribute_set_of_all(void);

/* Adds the attribute, for each kind of bean that has one of that name. */
void attribute_set_add(struct attribute_set *set, struct slice name);

/* Returns a new object with the values of those attributes in the set that the bean has. */
json_t *bean_read(const struct beans *beans, const struct bean *bean,
		  const struct attribute_set *set, const struct bean_naming *naming);

/* Returns a new object that describes the kind of bean, as Jolokia's `list` does. */
json_t *bean_describe(enum bean_kind kind);
