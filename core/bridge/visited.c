#include "bridge/visited.h"

#include <inttypes.h>
#include <stdio.h>

struct destination_fingerprint destination_fingerprint_of(struct slice broker, bool is_topic,
							  struct slice name)
{
	struct buffer text = {0};
	struct destination_fingerprint fingerprint;

	buffer_add(&text, broker);
	buffer_add_string(&text, is_topic ? "/topic/" : "/queue/");
	buffer_add(&text, name);
	snprintf(fingerprint.text, sizeof(fingerprint.text), "%016" PRIx64,
		 slice_hash(buffer_slice(&text)));
	buffer_free(&text);
	return fingerprint;
}

bool visited_forms_loop(struct slice visited, const struct destination_fingerprint *source,
			const struct destination_fingerprint *target)
{
	return slice_contains(visited, slice_of(source->text)) ||
	       slice_contains(visited, slice_of(target->text));
}

void visited_append(struct buffer *out, struct slice visited,
		    const struct destination_fingerprint *source)
{
	buffer_add(out, visited);
	if (visited.length)
		buffer_add_byte(out, ',');
	buffer_add_string(out, source->text);
}
