#include "http/typescript.h"

#include "http/api/resources.h"

/* Types that have another name in TypeScript. Any other type keeps its own. */
static const struct {
	const char *name;
	const char *typescript;
} renamed_types[] = {
	{"id", "string"},
	{"time", "string"},
	{"priority", "number"},
	{"integer", "number"},
	/* The declarations are global, and the DOM has interfaces with these two names. */
	{"History", "TrafficHistory"},
	{"Node", "ClusterNode"},
};

static void add_name(struct buffer *out, struct slice name)
{
	for (size_t i = 0; i < COUNT_OF(renamed_types); i++) {
		if (slice_is(name, renamed_types[i].name)) {
			buffer_add_string(out, renamed_types[i].typescript);
			return;
		}
	}
	buffer_add(out, name);
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each sign on the type
static void add_type(struct buffer *out, struct slice type)
{
	if (type.data[type.length - 1] == '?') {
		add_type(out, slice_prefix(type, type.length - 1));
		buffer_add_string(out, " | null");
	} else if (slice_take_prefix(&type, "[]")) {
		add_type(out, type);
		buffer_add_string(out, "[]");
	} else if (slice_take_prefix(&type, "{}")) {
		buffer_add_string(out, "Record<string, ");
		add_type(out, type);
		buffer_add_string(out, ">");
	} else {
		add_name(out, type);
	}
}

static void add_union(struct buffer *out, const char *const *words)
{
	for (size_t i = 0; words[i]; i++)
		buffer_printf(out, "%s\"%s\"", i ? " | " : "", words[i]);
}

static void add_attribute_type(struct buffer *out, const struct attribute *attribute)
{
	if (attribute->choices)
		add_union(out, attribute->choices);
	else
		add_type(out, shape_attribute_type(attribute));
	if (attribute->nullable)
		buffer_add_string(out, " | null");
}

static void add_field(void *out, const struct shape_field *field)
{
	buffer_printf(out, "\t%.*s%s: ", SLICE_ARGS(field->name), field->optional ? "?" : "");
	if (field->attribute)
		add_attribute_type(out, field->attribute);
	else
		add_type(out, field->type);
	buffer_add_string(out, ";\n");
}

/* A type alias, unlike an interface, can be passed where a Record is expected. */
static void add_shape(struct buffer *out, const struct shape *shape)
{
	buffer_add_string(out, "\ntype ");
	add_name(out, slice_of(shape->name));
	buffer_add_string(out, " = ");
	if (shape->words) {
		add_union(out, shape->words);
	} else {
		buffer_add_string(out, "{\n");
		shape_each_field(api_find_shape, shape, add_field, out);
		buffer_add_string(out, "}");
	}
	buffer_add_string(out, ";\n");
}

void typescript_add_declarations(struct buffer *out)
{
	const struct shape *shape;

	buffer_add_string(out, "/** The REST API's JSON. `make generate` writes this file from the "
			       "shapes in http/api. */\n");
	for (size_t i = 0; (shape = api_shape_at(i)); i++)
		add_shape(out, shape);
}
