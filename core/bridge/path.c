#include "bridge/path.h"

#include <inttypes.h>
#include <stdio.h>

struct stamp stamp_of(struct slice broker, bool is_topic, struct slice name)
{
	struct buffer text = {0};
	struct stamp stamp;

	buffer_add(&text, broker);
	buffer_add_string(&text, is_topic ? "/topic/" : "/queue/");
	buffer_add(&text, name);
	snprintf(stamp.text, sizeof(stamp.text), "%016" PRIx64, slice_hash(buffer_slice(&text)));
	buffer_free(&text);
	return stamp;
}

bool path_loops(struct slice path, const struct stamp *source, const struct stamp *target)
{
	return slice_contains(path, slice_of(source->text)) ||
	       slice_contains(path, slice_of(target->text));
}

void path_extend(struct buffer *out, struct slice path, const struct stamp *source)
{
	buffer_add(out, path);
	if (path.length)
		buffer_add_byte(out, ',');
	buffer_add_string(out, source->text);
}
