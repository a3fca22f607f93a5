#include "http/json/shape.h"

#include <assert.h>

static enum merge_rule read_rule(struct slice word)
{
	static const char *const words[] = {
		[MERGE_FIRST] = "",        [MERGE_SUM] = "sum",       [MERGE_MAX] = "max",
		[MERGE_FIELDS] = "fields", [MERGE_CONCAT] = "concat", [MERGE_UNION] = "union",
		[MERGE_KEY] = "key",       [MERGE_KNOWN] = "known",
	};
	enum merge_rule rule = MERGE_FIRST;

	while (word.length && !slice_is(word, words[rule])) {
		rule++;
		assert(rule < COUNT_OF(words));
	}
	return rule;
}

static struct shape_field read_field(struct slice text)
{
	struct shape_field field = {.optional = slice_has(text, '~')};
	struct slice rule = {0};
	struct slice rest;

	slice_cut(text, field.optional ? '~' : ':', &field.name, &rest);
	slice_cut(rest, '/', &field.type, &rule);
	field.merge = read_rule(rule);
	return field;
}

// NOLINTNEXTLINE(misc-no-recursion): the shapes nest a few levels deep
void shape_each_field(shape_find_fn *find, const struct shape *shape,
		      void (*visit)(void *context, const struct shape_field *field), void *context)
{
	struct slice rest = slice_of(shape->fields);

	for (struct slice word; slice_next_part(&rest, ' ', &word);) {
		if (slice_take_prefix(&word, "+")) {
			shape_each_field(find, find(word), visit, context);
		} else if (word.length) {
			struct shape_field field = read_field(word);

			visit(context, &field);
		}
	}
	for (size_t i = 0; shape->attributes && i < shape->attributes->count; i++) {
		const struct attribute *attribute = &shape->attributes->table[i];

		visit(context, &(struct shape_field){.name = slice_of(attribute->name),
						     .optional = true,
						     .attribute = attribute});
	}
}

struct slice shape_attribute_type(const struct attribute *attribute)
{
	static const char *const types[] = {
		[ATTRIBUTE_REAL] = "number",   [ATTRIBUTE_INTEGER] = "integer",
		[ATTRIBUTE_BYTES] = "integer", [ATTRIBUTE_BOOLEAN] = "boolean",
		[ATTRIBUTE_CHOICE] = "string", [ATTRIBUTE_FORWARDS] = "[]Forward",
		[ATTRIBUTE_NAME] = "string",   [ATTRIBUTE_TEXT] = "string",
	};

	return slice_of(types[attribute->type]);
}
