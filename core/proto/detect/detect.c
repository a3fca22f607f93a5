#include "proto/detect/detect.h"

#include "proto/amqp/amqp.h"
#include "proto/mqtt/mqtt.h"
#include "proto/openwire/openwire.h"
#include "proto/stomp/stomp.h"
#include "proto/websocket/websocket.h"

#define SIGNATURE(literal) .signature = {literal, sizeof(literal) - 1}

static const struct {
	struct slice signature; /* '?' matches any byte */
	struct detection detection;
} signatures[] = {
	/* The size prefix, the type code of WireFormatInfo, and its magic. */
	{SIGNATURE("\0???\1ActiveMQ"), .detection.protocol = &openwire_protocol},
	{SIGNATURE("AMQP"), .detection.protocol = &amqp_protocol},
	/* The fixed header of CONNECT. */
	{SIGNATURE("\x10"), .detection.protocol = &mqtt_protocol},
	{SIGNATURE("GET "), .detection.protocol = &websocket_protocol},
	{SIGNATURE("POST "), .detection.unsupported = "HTTP"},
	{SIGNATURE("\x16\x03"),
	 .detection.unsupported = "TLS, which belongs on listen.messaging_tls"},
};

static bool starts_like(struct slice bytes, struct slice signature)
{
	for (size_t i = 0; i < MIN(bytes.length, signature.length); i++)
		if (signature.data[i] != '?' && signature.data[i] != bytes.data[i])
			return false;
	return true;
}

struct detection protocol_detect(struct slice first_bytes)
{
	bool undecided = false;

	for (size_t i = 0; i < COUNT_OF(signatures); i++) {
		struct slice signature = signatures[i].signature;

		if (!starts_like(first_bytes, signature))
			continue;
		if (first_bytes.length >= signature.length)
			return signatures[i].detection;
		undecided = true;
	}
	/* STOMP has no signature. It is the fallback, since its errors are readable text. */
	return (struct detection){.protocol = undecided ? NULL : &stomp_protocol};
}
