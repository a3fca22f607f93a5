#include "message/selector/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "format/keywords.h"

/* An operator comes before any other that is its prefix, so that the longest matches. */
static const char *const spellings[] = {
	"<>", "<=",   ">=",     "=",  "<",    ">",    "+",     "-",   "*",
	"/",  "%",    "(",      ")",  ",",    "AND",  "OR",    "NOT", "BETWEEN",
	"IN", "LIKE", "ESCAPE", "IS", "NULL", "TRUE", "FALSE", NULL,
};

_Static_assert(COUNT_OF(spellings) == TOKEN_IDENTIFIER + 1, "a spelling for each fixed token");

void lexer_fail(struct lexer *lexer, const char *at, const char *fault)
{
	if (lexer->failed)
		return;
	size_t offset = (size_t)(at - lexer->text.data);
	size_t position = text_count_characters(slice_prefix(lexer->text, offset)) + 1;

	status_set(lexer->status, STATUS_BAD_SELECTOR, "The selector is wrong at position %zu: %s.",
		   position, fault);
	lexer->status->position = (unsigned)position;
	lexer->failed = true;
	lexer->token.kind = TOKEN_END;
}

/* Java's rule for identifiers, except that every non-ASCII character counts as a letter. */
static bool is_word_byte(char byte)
{
	return isalnum((uint8_t)byte) || byte == '_' || byte == '$' || (uint8_t)byte >= 0x80;
}

/* Word processors insert curly quotes and special spaces. As letters, they would match nothing. */
static bool has_typographic_character(struct slice word)
{
	uint32_t point;

	for (size_t length; (length = text_character(word, &point));
	     word = slice_skip(word, length))
		if (point == 0xa0 || point == 0x3000 || (point >= 0x2000 && point <= 0x202f))
			return true;
	return false;
}

static void scan_word(struct lexer *lexer, struct slice rest)
{
	size_t length = 1;

	while (length < rest.length && is_word_byte(rest.data[length]))
		length++;
	struct slice word = slice_prefix(rest, length);
	int keyword = keywords_find(spellings, word);

	lexer->token.text = word;
	lexer->token.kind = keyword < 0 ? TOKEN_IDENTIFIER : (enum token_kind)keyword;
	if (has_typographic_character(word))
		lexer_fail(lexer, rest.data, "use plain spaces and straight single quotes (')");
}

static void scan_string(struct lexer *lexer, struct slice rest)
{
	struct slice value = {lexer->strings, 0};

	for (size_t i = 1; i < rest.length; i++) {
		if (rest.data[i] == '\'' && (++i == rest.length || rest.data[i] != '\'')) {
			lexer->token = (struct selector_token){.kind = TOKEN_STRING,
							       .text = slice_prefix(rest, i),
							       .value = value_string(value)};
			lexer->strings += value.length;
			return;
		}
		lexer->strings[value.length++] = rest.data[i];
	}
	lexer_fail(lexer, rest.data, "this string has no closing quote");
}

static size_t number_length(struct slice rest, bool hexadecimal)
{
	size_t length = 1;

	for (; length < rest.length; length++) {
		char byte = rest.data[length];
		bool exponent_sign = (byte == '+' || byte == '-') && !hexadecimal &&
				     tolower((uint8_t)rest.data[length - 1]) == 'e';

		if (!is_word_byte(byte) && byte != '.' && !exponent_sign)
			break;
	}
	return length;
}

/*
 * Parses a Java numeric literal. Decimal 2^63 reads as the lowest long, which is correct after a
 * minus sign; the parser refuses it elsewhere.
 */
static bool read_number(const char *digits, bool hexadecimal, struct value *value)
{
	char *end;

	errno = 0;
	if (!hexadecimal && strpbrk(digits, ".eEfFdD")) {
		*value = value_double(strtod(digits, &end));
		if (*end == 'f' || *end == 'F')
			value->real = strtof(digits, NULL);
		return isfinite(value->real) && strlen(end) <= 1 && strchr("fFdD", *end);
	}
	uint64_t bits = strtoull(digits, &end, 0);

	*value = value_long((int64_t)bits);
	return !errno && (digits[0] == '0' || bits <= (uint64_t)INT64_MAX + 1) &&
	       strlen(end) <= 1 && strchr("lL", *end);
}

static void scan_number(struct lexer *lexer, struct slice rest)
{
	bool hexadecimal = slice_is_any_case(slice_prefix(rest, 2), "0x");

	lexer->token.kind = TOKEN_NUMBER;
	lexer->token.text = slice_prefix(rest, number_length(rest, hexadecimal));

	char *digits = slice_to_string(lexer->token.text);

	if (!read_number(digits, hexadecimal, &lexer->token.value))
		lexer_fail(lexer, rest.data, "this number is malformed or out of range");
	free(digits);
}

static void scan_operator(struct lexer *lexer, struct slice rest)
{
	for (enum token_kind kind = 0; kind <= TOKEN_COMMA; kind++) {
		struct slice sign = slice_prefix(rest, strlen(spellings[kind]));

		if (slice_is(sign, spellings[kind])) {
			lexer->token.kind = kind;
			lexer->token.text = sign;
			return;
		}
	}
	if (rest.data[0] == '"')
		lexer_fail(lexer, rest.data, "strings take single quotes, as in 'east'");
	else if (rest.data[0] == '!')
		lexer_fail(lexer, rest.data, "write <> for \"not equal\", and NOT for \"not\"");
	else
		lexer_fail(lexer, rest.data, "this character has no meaning in a selector");
}

/* The length of the comment at the start of `rest`, or 0. As in ActiveMQ, `--` needs a line end. */
static size_t comment_length(struct slice rest)
{
	bool is_block = slice_is(slice_prefix(rest, 2), "/*");

	if (!is_block && (!slice_is(slice_prefix(rest, 2), "--") ||
			  (rest.length > 2 && isdigit((uint8_t)rest.data[2]))))
		return 0;
	for (size_t i = is_block ? 3 : 2; i < rest.length; i++)
		if (is_block ? rest.data[i - 1] == '*' && rest.data[i] == '/'
			     : rest.data[i] == '\n' || rest.data[i] == '\r')
			return i + 1;
	return 0;
}

static struct slice skip_blanks(struct slice rest)
{
	for (size_t length = 1; rest.length && length; rest = slice_skip(rest, length))
		length = isspace((uint8_t)rest.data[0]) ? 1 : comment_length(rest);
	return rest;
}

void lexer_advance(struct lexer *lexer)
{
	if (lexer->failed)
		return;
	size_t done =
		(size_t)(lexer->token.text.data - lexer->text.data) + lexer->token.text.length;
	struct slice rest = skip_blanks(slice_skip(lexer->text, done));

	lexer->token = (struct selector_token){.kind = TOKEN_END, .text = slice_prefix(rest, 0)};
	if (!rest.length)
		return;

	size_t first_digit = rest.data[0] == '.' && rest.length > 1;

	if (isdigit((uint8_t)rest.data[first_digit]))
		scan_number(lexer, rest);
	else if (is_word_byte(rest.data[0]))
		scan_word(lexer, rest);
	else if (rest.data[0] == '\'')
		scan_string(lexer, rest);
	else
		scan_operator(lexer, rest);
}
