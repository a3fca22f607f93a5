#include "config/public_url.h"

#include <ctype.h>

#include "base/text.h"
#include "format/url.h"

enum {
	PUBLIC_URL_BYTES = 512
};

static bool has_only_plain_characters(struct slice text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!isalnum((uint8_t)text.data[i]) && !slice_has(SLICE("-._~%:/[]"), text.data[i]))
			return false;
	return true;
}

bool public_url_check(struct slice text, struct status *status)
{
	struct url url = url_split(text);
	struct endpoint endpoint;
	struct status unused;

	if (!text.length)
		return true;
	return (text.length <= PUBLIC_URL_BYTES && has_only_plain_characters(text) &&
		(slice_is_any_case(url.scheme, "http") || slice_is_any_case(url.scheme, "https")) &&
		url.address.length && url_endpoint(&url, "80", &endpoint, &unused)) ||
	       status_fail(status, STATUS_INVALID,
			   "\"%.*s\" is no address of a console; write it like "
			   "https://example.com/mq, with no query.",
			   SLICE_ARGS(text_excerpt(text)));
}

struct slice public_url_base(struct slice text)
{
	while (text.length && text.data[text.length - 1] == '/')
		text.length--;
	return text;
}
