#include "admin/convert/conversion.h"

#include <math.h>

#include "base/text.h"
#include "config/settings.h"
#include "format/keywords.h"
#include "format/quantity.h"

enum {
	MAX_SUBJECT_BYTES = 400,
};

/* These attributes say which element is meant, and none is secret, so a note quotes them. */
static bool identifies(const char *attribute)
{
	static const char *const names[] = {"name",     "physicalName", "queue",    "topic",
					    "username", "class",        "resource", NULL};

	return keywords_find(names, slice_of(attribute)) >= 0;
}

/* Adds the start tag. Unless `only` is NULL, it leaves out the attributes that do not matter. */
static void add_tag(struct buffer *out, const struct xml_element *element, const char *only)
{
	buffer_printf(out, "<%s", element->name);
	array_each(attribute, &element->attributes) {
		struct slice value = text_excerpt(slice_of(attribute->value));

		if (out->length > MAX_SUBJECT_BYTES)
			break;
		if (identifies(attribute->name))
			buffer_printf(out, " %s=\"%.*s\"", attribute->name, SLICE_ARGS(value));
		else if (!only || strcmp(only, attribute->name) == 0)
			buffer_printf(out, " %s", attribute->name);
	}
	buffer_add_byte(out, '>');
}

/* An element that is not taken is reported whole, so its subject names what it contains. */
static char *subject_of(struct xml_place place)
{
	const struct xml_element *top = place.element;
	struct buffer text = {0};

	add_tag(&text, top, place.attribute || !top->is_taken ? place.attribute : "");
	for (const struct xml_element *inner = top->is_taken ? NULL : xml_next(top, top);
	     inner && text.length <= MAX_SUBJECT_BYTES; inner = xml_next(inner, top))
		add_tag(&text, inner, NULL);

	struct slice shown = text_prefix(buffer_slice(&text), MAX_SUBJECT_BYTES);
	struct buffer subject = {0};

	text_add_printable(&subject, shown);
	buffer_add_string(&subject, shown.length < text.length ? "…" : "");
	buffer_free(&text);
	return buffer_string(&subject);
}

static void add_note(struct conversion *conversion, enum note_kind kind, struct xml_place place,
		     const struct status *sentence)
{
	if (conversion->notes.count > MAX_NOTES)
		return;
	array_push(&conversion->notes,
		   (struct conversion_note){.kind = kind,
					    .line = place.element->line,
					    .subject = subject_of(place),
					    .detail = slice_to_string(slice_of(sentence->detail)),
					    .spans = sentence->spans});
}

void conversion_note(struct conversion *conversion, enum note_kind kind, struct xml_place place,
		     const char *format, ...)
{
	struct status sentence;
	va_list arguments;

	va_start(arguments, format);
	status_vset(&sentence, STATUS_UNSUPPORTED, format, arguments);
	va_end(arguments);
	add_note(conversion, kind, place, &sentence);
}

void conversion_omit(struct conversion *conversion, struct xml_place place,
		     const struct status *refusal)
{
	add_note(conversion, NOTE_OMITTED, place, refusal);
}

struct slice conversion_text(struct conversion *conversion, struct xml_place place)
{
	struct xml_attribute *attribute = xml_find_attribute(place.element, place.attribute);
	struct buffer text = {0};
	struct status refusal;

	if (!attribute)
		return (struct slice){0};
	attribute->is_taken = true;
	if (!placeholders_resolve(&conversion->placeholders, slice_of(attribute->value), &text,
				  &refusal)) {
		conversion_omit(conversion, place, &refusal);
		buffer_free(&text);
		return (struct slice){0};
	}
	array_push(&conversion->texts, buffer_string(&text));
	return (struct slice){text.data, text.length};
}

struct slice conversion_text_or(struct conversion *conversion, struct xml_place place,
				const char *fallback)
{
	return xml_find_attribute(place.element, place.attribute)
		       ? conversion_text(conversion, place)
		       : (struct slice){fallback, strlen(fallback)};
}

struct slice conversion_required(struct conversion *conversion, struct xml_place place)
{
	if (!xml_find_attribute(place.element, place.attribute))
		conversion_note(conversion, NOTE_OMITTED, AT(place.element, NULL),
				"The attribute %s is missing; add it, and convert again.",
				place.attribute);
	return conversion_text(conversion, place);
}

bool conversion_flag(struct conversion *conversion, struct xml_place place, bool fallback)
{
	struct slice text = conversion_text(conversion, place);
	bool truth;

	if (!text.data)
		return fallback;
	if (quantity_read_bool(slice_trim(text), &truth))
		return truth;
	conversion_note(conversion, NOTE_OMITTED, place,
			"The value is neither true nor false; correct it, and convert again.");
	return fallback;
}

double conversion_real(struct conversion *conversion, struct xml_place place, double fallback)
{
	struct slice text = conversion_text(conversion, place);
	char *end;

	if (!text.data)
		return fallback;

	double number = strtod(text.data, &end);

	if (end != text.data && !slice_trim(slice_of(end)).length && isfinite(number))
		return number;
	conversion_note(conversion, NOTE_OMITTED, place,
			"The value is not a number; correct it, and convert again.");
	return fallback;
}

int64_t conversion_integer(struct conversion *conversion, struct xml_place place, int64_t fallback)
{
	const double most = 0x1p53; /* stands for any more, such as Java's Long.MAX_VALUE */

	return (int64_t)fmax(-most,
			     fmin(conversion_real(conversion, place, (double)fallback), most));
}

void conversion_recommend(struct conversion *conversion, struct xml_place place, const char *key,
			  struct slice value)
{
	struct settings trial;
	struct status refusal;
	const struct setting *setting = setting_find(slice_of(key), &refusal);

	settings_init(&trial);
	if (setting && setting_set(setting, &trial, value, &refusal))
		json_object_set_new(conversion->settings, key,
				    json_stringn(value.data, value.length));
	else
		conversion_omit(conversion, place, &refusal);
	settings_free(&trial);
}

json_t *conversion_member(json_t *objects, struct slice name)
{
	const char *key = name.length ? name.data : "";

	if (!json_object_getn(objects, key, name.length))
		json_object_setn_new_nocheck(objects, key, name.length, json_object());
	return json_object_getn(objects, key, name.length);
}

struct slice conversion_name(enum destination_type type, struct slice name)
{
	return type == DESTINATION_QUEUE && slice_is(name, ACTIVEMQ_DEAD_LETTER_QUEUE)
		       ? SLICE(DEFAULT_DEAD_LETTER_QUEUE)
		       : name;
}
