#include "admin/convert/xml.h"

/* Makes Expat's header declare its protection against the expansion of entities. */
#define XML_DTD
#include <expat.h>

#include "base/limits.h"
#include "format/charset.h"

#define NAMESPACE_SEPARATOR '\n'
#define SCHEMA_NAMESPACE "http://www.w3.org/2001/XMLSchema-instance\n"

enum {
	/* What entities and default attributes may make of a document. */
	EXPANDED_BYTES = 2 * LIMIT_CONVERTED_BYTES,
};

struct xml_builder {
	XML_Parser parser;
	struct status *status;
	struct xml_element *root;
	struct xml_element *open;
	struct xml_element **next_link; /* where the next element is attached */
	size_t depth;
	size_t element_count;
	size_t bytes;
	char *unknown_encoding;
};

static char *copy_text(struct xml_builder *builder, const char *text)
{
	struct slice slice = slice_of(text);

	builder->bytes += slice.length + 1;
	return slice_to_string(slice);
}

static const char *local_name(const char *name)
{
	const char *separator = strrchr(name, NAMESPACE_SEPARATOR);

	return separator ? separator + 1 : name;
}

static void refuse_expansion(struct status *status)
{
	status_set(status, STATUS_TOO_LARGE,
		   "The file's entities expand to more than %d bytes; write their text in place.",
		   EXPANDED_BYTES);
}

static void check_limits(struct xml_builder *builder)
{
	if (builder->depth > LIMIT_XML_NESTING)
		status_set(
			builder->status, STATUS_TOO_LARGE,
			"The XML nests more than %d levels deep; remove what is not the broker's.",
			LIMIT_XML_NESTING);
	else if (builder->element_count > LIMIT_XML_ELEMENTS)
		status_set(builder->status, STATUS_TOO_LARGE,
			   "The XML has more than %d elements; convert it in parts.",
			   LIMIT_XML_ELEMENTS);
	else if (builder->bytes > EXPANDED_BYTES)
		refuse_expansion(builder->status);
	else
		return;
	XML_StopParser(builder->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **pairs)
{
	struct xml_builder *builder = context;
	struct xml_element *element = NEW(struct xml_element);

	element->name = copy_text(builder, local_name(name));
	element->line = (unsigned)XML_GetCurrentLineNumber(builder->parser);
	element->parent = builder->open;
	for (; *pairs; pairs += 2)
		if (strncmp(pairs[0], SCHEMA_NAMESPACE, strlen(SCHEMA_NAMESPACE)) != 0)
			array_push(&element->attributes,
				   (struct xml_attribute){
					   .name = copy_text(builder, local_name(pairs[0])),
					   .value = copy_text(builder, pairs[1])});
	*builder->next_link = builder->open = element;
	builder->next_link = &element->first_child;
	builder->depth++;
	builder->element_count++;
	check_limits(builder);
}

static void on_end(void *context, const char *name)
{
	struct xml_builder *builder = context;

	(void)name;
	builder->next_link = &builder->open->next_sibling;
	builder->open = builder->open->parent;
	builder->depth--;
}

static int refuse_external_entity(XML_Parser parser, const char *context, const char *base,
				  const char *system_id, const char *public_id)
{
	(void)parser, (void)context, (void)base, (void)system_id, (void)public_id;
	return XML_STATUS_ERROR;
}

/* With an external DTD, Expat would silently skip the entities that it does not know. */
static int refuse_external_dtd(void *context)
{
	(void)context;
	return XML_STATUS_ERROR;
}

static int note_encoding(void *context, const char *name, XML_Encoding *unused)
{
	struct xml_builder *builder = context;

	(void)unused;
	builder->unknown_encoding = slice_to_string(slice_of(name));
	return XML_STATUS_ERROR;
}

static void explain(XML_Parser parser, struct status *status)
{
	enum XML_Error error = XML_GetErrorCode(parser);
	unsigned line = (unsigned)XML_GetCurrentLineNumber(parser);

	if (error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
		refuse_expansion(status);
	else if (error == XML_ERROR_EXTERNAL_ENTITY_HANDLING || error == XML_ERROR_NOT_STANDALONE ||
		 error == XML_ERROR_ATTRIBUTE_EXTERNAL_ENTITY_REF)
		status_set(
			status, STATUS_UNSUPPORTED,
			"Line %u refers to an external entity or DTD, which is never loaded; put "
			"its text in the file, or remove the reference.",
			line);
	else if (error != XML_ERROR_ABORTED)
		status_set(status, STATUS_INVALID,
			   "The file is not well-formed XML at line %u (%s); correct it there.",
			   line, XML_ErrorString(error));
}

/* `encoding` overrides the document's own declaration, unless it is NULL. */
static struct xml_element *parse(struct slice bytes, const char *encoding, char **unknown_encoding,
				 struct status *status)
{
	XML_Parser parser = memory_require(XML_ParserCreateNS(encoding, NAMESPACE_SEPARATOR));
	struct xml_builder builder = {.parser = parser, .status = status};

	builder.next_link = &builder.root;
	XML_SetUserData(parser, &builder);
	XML_SetElementHandler(parser, on_start, on_end);
	XML_SetExternalEntityRefHandler(parser, refuse_external_entity);
	XML_SetNotStandaloneHandler(parser, refuse_external_dtd);
	XML_SetUnknownEncodingHandler(parser, note_encoding, &builder);
	XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, EXPANDED_BYTES);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, 2);
	if (XML_Parse(parser, bytes.data, (int)bytes.length, XML_TRUE) != XML_STATUS_OK) {
		explain(parser, status);
		xml_free(builder.root);
		builder.root = NULL;
	}
	XML_ParserFree(parser);
	if (builder.unknown_encoding)
		*unknown_encoding = builder.unknown_encoding;
	return builder.root;
}

struct xml_element *xml_parse(struct slice bytes, struct status *status)
{
	/* An editor that saves a file in another encoding leaves its declaration as it was. */
	const char *marked = charset_of_mark(bytes);
	char *declared = NULL;
	struct xml_element *root = parse(bytes, marked, &declared, status);
	struct buffer decoded = {0};

	if (declared && charset_decode(&decoded, slice_of(declared), bytes, false))
		root = parse(buffer_slice(&decoded), "UTF-8", &declared, status);
	buffer_free(&decoded);
	free(declared);
	return root;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
void xml_free(struct xml_element *root)
{
	if (!root)
		return;
	while (root->first_child) {
		struct xml_element *child = root->first_child;

		root->first_child = child->next_sibling;
		xml_free(child);
	}
	array_each(attribute, &root->attributes) {
		free(attribute->name);
		free(attribute->value);
	}
	array_free(&root->attributes);
	free(root->name);
	free(root);
}

struct xml_element *xml_next(const struct xml_element *element, const struct xml_element *root)
{
	if (xml_first_child(element))
		return element->first_child;
	for (; element && element != root; element = element->parent)
		if (element->next_sibling)
			return element->next_sibling;
	return NULL;
}

bool xml_is(const struct xml_element *element, const char *name)
{
	return element && strcmp(element->name, name) == 0;
}

struct xml_attribute *xml_find_attribute(const struct xml_element *element, const char *name)
{
	if (element)
		array_each(attribute, &element->attributes)
			if (strcmp(attribute->name, name) == 0)
				return attribute;
	return NULL;
}

bool xml_take_if(struct xml_element *element, const char *name)
{
	if (!xml_is(element, name))
		return false;
	element->is_taken = true;
	return true;
}

struct xml_element *xml_take_child(struct xml_element *parent, const char *name)
{
	xml_each(child, parent)
		if (!child->is_taken && xml_take_if(child, name))
			return child;
	return NULL;
}

void xml_take_whole(struct xml_element *element)
{
	for (struct xml_element *part = element; part; part = xml_next(part, element)) {
		part->is_taken = true;
		array_each(attribute, &part->attributes)
			attribute->is_taken = true;
	}
}
