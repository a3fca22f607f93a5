#include "broker/ports/slots.h"

#include "base/quick_hash.h"
#include "message/mqtt/names.h"

unsigned slot_of(enum destination_type type, struct slice name)
{
	if (type == DESTINATION_TOPIC
		    ? !is_lasting_session_topic(type, name)
		    : name_is_virtual_consumer(name) || is_broker_queue(type, name))
		return MAIN_SLOT;
	return (unsigned)(quick_hash(name, 0) % SLOT_COUNT);
}
