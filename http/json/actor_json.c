#include "http/json/actor_json.h"

#include "broker/runtime/actor.h"
#include "http/json/output.h"

json_t *actor_to_json(json_t *object, struct slice encoded)
{
	struct actor actor = actor_decode(encoded);

	output_set_text(object, "user", actor.user);
	output_set_text(object, "client_id", actor.client_id);
	output_set_text(object, "address", actor.address);
	output_set_text(object, "protocol", actor.protocol);
	output_set_text(object, "bridge", actor.bridge);
	if (actor.job_id)
		output_set(object, "job", output_id(actor.job_id));
	return object;
}
