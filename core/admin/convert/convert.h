/*
 * Converts ActiveMQ's activemq.xml to definitions, settings and a report. Any thread.
 *
 * It reads no file itself. Every element and attribute is either carried over or reported, and the
 * report quotes no password.
 */
#pragma once

#include <jansson.h>

#include "base/array.h"
#include "base/slice.h"
#include "base/status.h"

/* In the order of the report. */
enum note_kind {
	NOTE_OMITTED,  /* not carried over, and clients may notice */
	NOTE_CHANGED,  /* carried over with a difference */
	NOTE_UNNEEDED, /* Penstock has no use for it */
};

extern const char *const note_kind_names[];

struct conversion_note {
	enum note_kind kind;
	unsigned line;
	char *subject; /* the tags that are meant, in short and safe to print */
	char *detail;
	struct argument_spans spans; /* of the arguments in `detail` */
};

typedef ARRAY_OF(struct conversion_note) conversion_notes;

/* A name that ends in users.properties or groups.properties marks a file of JAAS. */
struct property_source {
	struct slice name;
	struct slice bytes;
};

struct convert_request {
	struct slice xml;
	const struct property_source *properties; /* a later file overrides an earlier one */
	size_t property_count;
	char *(*lookup)(const char *name); /* finds what no file sets, as getenv() does; or NULL */
};

struct convert_result {
	json_t *definitions;    /* with the users' passwords */
	json_t *settings;       /* an object of strings, by the settings' keys */
	conversion_notes notes; /* by kind, and then by line */
};

/* Fails only if the XML cannot be read, has no broker or passes a limit. Free the result anyway. */
bool convert_activemq(const struct convert_request *request, struct convert_result *result,
		      struct status *status);
void convert_result_free(struct convert_result *result);
