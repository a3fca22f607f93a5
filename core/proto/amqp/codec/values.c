#include "proto/amqp/codec/values.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/amqp/codec/encoding.h"

enum {
	UUID_BYTES = 16,
	UUID_FORMAT = 0x98,
};

static const uint8_t uuid_groups[] = {4, 2, 2, 2, 6};

static void add_uuid(struct buffer *out, const char *bytes)
{
	for (size_t i = 0; i < COUNT_OF(uuid_groups); bytes += uuid_groups[i++]) {
		if (i)
			buffer_add_byte(out, '-');
		buffer_add_hex(out, (struct slice){bytes, uuid_groups[i]});
	}
}

static bool parse_uuid(struct slice text, struct buffer *bytes)
{
	size_t count = 0;

	for (struct slice group; slice_next_part(&text, '-', &group); count++)
		if (count == COUNT_OF(uuid_groups) ||
		    group.length != 2 * (size_t)uuid_groups[count] ||
		    !buffer_add_from_hex(bytes, group))
			return false;
	return count == COUNT_OF(uuid_groups);
}

static struct value integer_of(enum value_type type, int64_t integer)
{
	return (struct value){type, .integer = integer};
}

/* Converts a value that JMS has no type for: a decimal to its bytes, and the rest to text. */
static struct value convert_unsupported(const pn_atom_t *atom, struct buffer *storage)
{
	enum value_type type = VALUE_BYTES;

	storage->length = 0;
	if (atom->type == PN_DECIMAL32) {
		buffer_add_big_endian(storage, atom->u.as_decimal32, 4);
	} else if (atom->type == PN_DECIMAL64) {
		buffer_add_big_endian(storage, atom->u.as_decimal64, 8);
	} else if (atom->type == PN_DECIMAL128) {
		buffer_add(storage, (struct slice){atom->u.as_decimal128.bytes, 16});
	} else {
		type = VALUE_STRING;
		if (atom->type == PN_UUID)
			add_uuid(storage, atom->u.as_uuid.bytes);
		else if (atom->type == PN_ULONG)
			buffer_add_decimal(storage, atom->u.as_ulong);
		else
			text_add_character(storage, atom->u.as_char);
	}
	return (struct value){type, .text = buffer_slice(storage)};
}

/* An unsigned integer becomes the next wider signed type. */
static struct value plain_value_of(const pn_atom_t *atom, struct buffer *storage)
{
	switch (atom->type) {
	case PN_NULL:
		return (struct value){.type = VALUE_NULL};
	case PN_BOOL:
		return value_boolean(atom->u.as_bool);
	case PN_BYTE:
		return integer_of(VALUE_BYTE, atom->u.as_byte);
	case PN_UBYTE:
		return integer_of(VALUE_SHORT, atom->u.as_ubyte);
	case PN_SHORT:
		return integer_of(VALUE_SHORT, atom->u.as_short);
	case PN_USHORT:
		return integer_of(VALUE_INT, atom->u.as_ushort);
	case PN_INT:
		return integer_of(VALUE_INT, atom->u.as_int);
	case PN_UINT:
		return value_long(atom->u.as_uint);
	case PN_LONG:
		return value_long(atom->u.as_long);
	case PN_TIMESTAMP:
		return value_long(atom->u.as_timestamp);
	case PN_ULONG:
		return atom->u.as_ulong <= INT64_MAX ? value_long((int64_t)atom->u.as_ulong)
						     : convert_unsupported(atom, storage);
	case PN_FLOAT:
		return (struct value){VALUE_FLOAT, .real = atom->u.as_float};
	case PN_DOUBLE:
		return value_double(atom->u.as_double);
	case PN_BINARY:
		return (struct value){VALUE_BYTES, .text = slice_of_bytes(atom->u.as_bytes)};
	case PN_STRING:
	case PN_SYMBOL:
		return value_string(slice_of_bytes(atom->u.as_bytes));
	default:
		return convert_unsupported(atom, storage);
	}
}

static bool is_java_character(const pn_atom_t *atom)
{
	return atom->type == PN_CHAR && atom->u.as_char <= UINT16_MAX;
}

static struct java_value start_of(pn_data_t *data, struct buffer *storage)
{
	pn_atom_t atom = pn_data_get_atom(data);

	if (atom.type == PN_MAP)
		return (struct java_value){JAVA_VALUE_MAP,
					   value_long((int64_t)pn_data_get_map(data) / 2)};
	if (atom.type == PN_LIST)
		return (struct java_value){JAVA_VALUE_LIST,
					   value_long((int64_t)pn_data_get_list(data))};
	if (atom.type == PN_ARRAY)
		return (struct java_value){JAVA_VALUE_LIST,
					   value_long((int64_t)pn_data_get_array(data))};
	if (is_java_character(&atom))
		return (struct java_value){JAVA_VALUE_CHARACTER, value_long(atom.u.as_char)};
	return (struct java_value){JAVA_VALUE_PLAIN, plain_value_of(&atom, storage)};
}

static bool take_name(pn_data_t *data, struct buffer *out)
{
	pn_type_t type = pn_data_type(data);

	if ((type != PN_STRING && type != PN_SYMBOL) ||
	    !java_text_is_short(slice_of_bytes(pn_data_get_bytes(data))))
		return false;
	java_text_add_short(out, slice_of_bytes(pn_data_get_bytes(data)));
	return pn_data_next(data);
}

static bool add_as_java_values(pn_data_t *data, struct buffer *out)
{
	bool in_map[LIMIT_VALUE_NESTING + 1] = {false};
	struct buffer storage = {0};
	size_t depth = 0;
	bool fits = true;

	for (pn_data_rewind(data); fits;) {
		if (!pn_data_next(data)) {
			if (!depth--)
				break;
			pn_data_exit(data);
			continue;
		}
		fits = (!in_map[depth] || take_name(data, out)) && !pn_data_is_described(data) &&
		       !pn_data_is_array_described(data);
		if (!fits)
			break;
		struct java_value start = start_of(data, &storage);

		java_value_add_start(out, start);
		if (start.kind >= JAVA_VALUE_MAP) {
			in_map[++depth] = start.kind == JAVA_VALUE_MAP;
			pn_data_enter(data);
		}
	}
	buffer_free(&storage);
	return fits;
}

static bool decode(pn_data_t *data, struct slice encoded)
{
	pn_data_clear(data);
	return pn_data_decode(data, encoded.data, encoded.length) == (ssize_t)encoded.length;
}

static bool read_nested(struct slice encoded, struct buffer *storage, struct value *value)
{
	/* Use a separate pn_data_t, because one never shrinks after a large value. */
	pn_data_t *data = memory_require(pn_data(0));

	storage->length = 0;

	bool fits = encoding_is_decodable(encoded) && decode(data, encoded) &&
		    add_as_java_values(data, storage);

	*value = (struct value){VALUE_NESTED, .text = buffer_slice(storage)};
	pn_data_free(data);
	return fits;
}

bool amqp_read_value(pn_data_t *codec, struct slice encoded, struct buffer *storage,
		     struct value *value)
{
	enum encoding_kind kind = encoding_kind(encoded);

	if (kind <= ENCODING_SYMBOL) {
		*value = (struct value){kind == ENCODING_NULL     ? VALUE_NULL
					: kind == ENCODING_BINARY ? VALUE_BYTES
								  : VALUE_STRING,
					.text = encoding_payload(encoded)};
		return true;
	}
	if (kind != ENCODING_FIXED)
		return read_nested(encoded, storage, value);
	if (!decode(codec, encoded))
		return false;

	pn_atom_t atom = pn_data_get_atom(codec);

	if (is_java_character(&atom))
		return read_nested(encoded, storage, value);
	*value = plain_value_of(&atom, storage);
	return true;
}

int64_t amqp_read_integer(pn_data_t *codec, struct slice encoded)
{
	struct buffer storage = {0};
	struct value value;
	bool is_integer = encoding_kind(encoded) == ENCODING_FIXED &&
			  amqp_read_value(codec, encoded, &storage, &value) &&
			  value_is_integer(value);

	buffer_free(&storage);
	return is_integer ? value.integer : 0;
}

void amqp_add_data(struct buffer *out, pn_data_t *data)
{
	size_t bytes = (size_t)pn_data_encoded_size(data);

	out->length += (size_t)pn_data_encode(data, buffer_reserve(out, bytes), bytes);
}

void amqp_put_encoded(pn_data_t *data, struct slice encoded)
{
	for (struct reader reader = reader_of(encoded); reader_has_more(&reader);) {
		struct slice value = encoding_take(&reader);

		pn_data_decode(data, value.data, value.length);
	}
}

void amqp_add_atom(struct buffer *out, pn_data_t *codec, pn_atom_t atom)
{
	enum {
		ATOM_BYTES = 1 + UUID_BYTES
	};

	pn_data_clear(codec);
	pn_data_put_atom(codec, atom);
	out->length += (size_t)pn_data_encode(codec, buffer_reserve(out, ATOM_BYTES), ATOM_BYTES);
}

void amqp_add_string(struct buffer *out, struct slice text)
{
	struct buffer repaired = {0};

	if (!text_is_utf8(text)) {
		text_add_repaired(&repaired, text);
		text = buffer_slice(&repaired);
	}
	encoding_add_text(out, ENCODING_STRING, text);
	buffer_free(&repaired);
}

static pn_atom_t atom_of(struct value value)
{
	switch (value.type) {
	case VALUE_BOOLEAN:
		return (pn_atom_t){PN_BOOL, .u.as_bool = value.integer};
	case VALUE_BYTE:
		return (pn_atom_t){PN_BYTE, .u.as_byte = (int8_t)value.integer};
	case VALUE_SHORT:
		return (pn_atom_t){PN_SHORT, .u.as_short = (int16_t)value.integer};
	case VALUE_INT:
		return (pn_atom_t){PN_INT, .u.as_int = (int32_t)value.integer};
	case VALUE_LONG:
		return (pn_atom_t){PN_LONG, .u.as_long = value.integer};
	case VALUE_FLOAT:
		return (pn_atom_t){PN_FLOAT, .u.as_float = (float)value.real};
	case VALUE_DOUBLE:
		return (pn_atom_t){PN_DOUBLE, .u.as_double = value.real};
	default:
		return (pn_atom_t){.type = PN_NULL};
	}
}

static void add_plain(struct buffer *out, pn_data_t *codec, struct value value)
{
	/* Text from another protocol may not be UTF-8. Sending it as bytes loses nothing. */
	if (value.type == VALUE_STRING && text_is_utf8(value.text))
		encoding_add_text(out, ENCODING_STRING, value.text);
	else if (value.type == VALUE_STRING || value.type == VALUE_BYTES)
		encoding_add_text(out, ENCODING_BINARY, value.text);
	else
		amqp_add_atom(out, codec, atom_of(value));
}

static void add_nested(struct buffer *out, pn_data_t *codec, struct slice java_values)
{
	struct level {
		size_t opened;
		int64_t left;
		bool is_map;
	} levels[LIMIT_VALUE_NESTING + 1] = {{.left = 1}};
	struct reader reader = reader_of(java_values);
	struct buffer storage = {0};

	for (size_t depth = 0; depth || levels[0].left;) {
		if (!levels[depth].left-- || (reader.failed && depth)) {
			encoding_close(out, levels[depth--].opened);
			continue;
		}
		if (levels[depth].is_map)
			amqp_add_string(out, java_value_read_name(&reader, &storage));

		struct java_value start = java_value_read_start(&reader, &storage);
		bool is_map = start.kind == JAVA_VALUE_MAP;

		if (start.kind == JAVA_VALUE_PLAIN)
			add_plain(out, codec, start.value);
		else if (start.kind == JAVA_VALUE_CHARACTER)
			amqp_add_atom(
				out, codec,
				(pn_atom_t){PN_CHAR, .u.as_char = (pn_char_t)start.value.integer});
		else if (depth < LIMIT_VALUE_NESTING)
			levels[++depth] = (struct level){
				encoding_open(out, is_map ? ENCODING_MAP : ENCODING_LIST),
				start.value.integer, is_map};
	}
	buffer_free(&storage);
}

void amqp_add_value(struct buffer *out, pn_data_t *codec, struct value value)
{
	if (value.type == VALUE_NESTED)
		add_nested(out, codec, value.text);
	else
		add_plain(out, codec, value);
}

struct slice amqp_read_id(struct slice encoded, struct buffer *storage)
{
	uint64_t number;

	if (encoding_kind(encoded) == ENCODING_BINARY) {
		struct slice bytes = encoding_payload(encoded);

		buffer_add_string(storage, "ID:AMQP_BINARY:");
		for (size_t i = 0; i < bytes.length; i++)
			buffer_printf(storage, "%02X", (uint8_t)bytes.data[i]);
	} else if (encoding_number(encoded, &number)) {
		buffer_add_string(storage, "ID:AMQP_ULONG:");
		buffer_add_decimal(storage, number);
	} else if (encoded.length == 1 + UUID_BYTES && (uint8_t)encoded.data[0] == UUID_FORMAT) {
		buffer_add_string(storage, "ID:AMQP_UUID:");
		add_uuid(storage, encoded.data + 1);
	} else {
		return encoding_payload(encoded);
	}
	return buffer_slice(storage);
}

static bool has_after(struct slice id, const char *prefix, struct slice *rest)
{
	*rest = id;
	return slice_take_prefix(rest, prefix);
}

void amqp_add_id(struct buffer *out, pn_data_t *codec, struct slice id)
{
	pn_atom_t atom = {.type = PN_ULONG};
	struct buffer bytes = {0};
	struct slice rest;

	if (has_after(id, "ID:AMQP_ULONG:", &rest) && slice_to_u64(rest, &atom.u.as_ulong)) {
		amqp_add_atom(out, codec, atom);
	} else if (has_after(id, "ID:AMQP_BINARY:", &rest) && buffer_add_from_hex(&bytes, rest)) {
		encoding_add_text(out, ENCODING_BINARY, buffer_slice(&bytes));
	} else if (has_after(id, "ID:AMQP_UUID:", &rest) && parse_uuid(rest, &bytes)) {
		atom.type = PN_UUID;
		slice_copy(atom.u.as_uuid.bytes, buffer_slice(&bytes));
		amqp_add_atom(out, codec, atom);
	} else {
		amqp_add_string(out, id);
	}
	buffer_free(&bytes);
}
