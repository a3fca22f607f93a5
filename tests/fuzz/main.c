/* The entry point for libFuzzer. PENSTOCK_FUZZ names the target. */
#include <stdarg.h>
#include <stdio.h>

#include "format/keywords.h"
#include "fuzz/fixture.h"
#include "sim/fail.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void sim_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"stomp",   "openwire", "selector",  "stored", "import",
					    "request", "amqp",     "websocket", "bridge", "library",
					    "proxy",   "mqtt",     NULL};
	static fuzz_target *const targets[] = {
		fuzz_stomp, fuzz_openwire,  fuzz_selector, fuzz_stored,  fuzz_import, fuzz_request,
		fuzz_amqp,  fuzz_websocket, fuzz_bridge,   fuzz_library, fuzz_proxy,  fuzz_mqtt};
	struct status status;
	int index;

	expect(keywords_choose(names, slice_of(getenv("PENSTOCK_FUZZ")), "PENSTOCK_FUZZ", &index,
			       &status),
	       "%s", status.detail);
	targets[index]((struct slice){(const char *)data, size});
	return 0;
}
