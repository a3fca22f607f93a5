#include "http/activemq/gather.h"

#include "format/base64.h"
#include "http/json/output.h"

bool gather_here(struct exchange *exchange, struct slice name, struct snapshot *snapshot)
{
	snapshot_take_part(&exchange->op, name, &snapshot->parts);
	if (exchange->is_partial) {
		reply_json(
			exchange, MHD_HTTP_OK,
			json_pack("{s:o}", "part", output_base64(buffer_slice(&snapshot->parts))));
		return false;
	}
	snapshot_decode(snapshot);
	return true;
}

void gather_partials(const json_t *partials, struct snapshot *snapshot)
{
	for (size_t i = 0; i < json_array_size(partials); i++)
		base64_decode(&snapshot->parts,
			      input_slice(json_object_get(json_array_get(partials, i), "part")));
	snapshot_decode(snapshot);
}
