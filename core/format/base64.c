#include "format/base64.h"

#include <ctype.h>
#include <openssl/evp.h>

void base64_encode(struct buffer *out, struct slice bytes)
{
	char *to = buffer_reserve(out, (bytes.length + 2) / 3 * 4 + 1);

	out->length += (size_t)EVP_EncodeBlock((uint8_t *)to, (const uint8_t *)bytes.data,
					       (int)bytes.length);
}

/*
 * Copies the text's digits in the standard alphabet, without padding or white space. False if the
 * text is not base64.
 */
static bool gather_digits(struct buffer *digits, struct slice text)
{
	char *to = buffer_reserve(digits, text.length);
	bool padded = false;

	for (size_t i = 0; i < text.length; i++) {
		char digit = text.data[i];

		padded |= digit == '=';
		if (digit == '=' || isspace((uint8_t)digit))
			continue;
		if (digit == '-' || digit == '_')
			digit = digit == '-' ? '+' : '/';
		if (padded || !(isalnum((uint8_t)digit) || digit == '+' || digit == '/'))
			return false;
		to[digits->length++] = digit;
	}
	return digits->length % 4 != 1;
}

bool base64_decode(struct buffer *out, struct slice text)
{
	struct buffer digits = {0};
	bool valid = gather_digits(&digits, text);

	if (valid) {
		size_t bytes = digits.length * 3 / 4;

		while (digits.length % 4)
			buffer_add_byte(&digits, 'A');
		EVP_DecodeBlock((uint8_t *)buffer_reserve(out, digits.length),
				(uint8_t *)digits.data, (int)digits.length);
		out->length += bytes;
	}
	buffer_free(&digits);
	return valid;
}
