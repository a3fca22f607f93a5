#include "sim/fail.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char replay[256];
static bool traces;
static int64_t trace_time_ms = -1;

static void print_replay(int number)
{
	(void)number;
	(void)!write(STDERR_FILENO, replay, strlen(replay));
	_exit(EXIT_FAILURE);
}

void sim_fail(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	abort();
}

void sim_set_replay(const char *format, ...)
{
	char command[sizeof(replay) / 2];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	snprintf(replay, sizeof(replay), "\nTo replay it: %s\n", command);
	signal(SIGABRT, print_replay);
#ifndef __SANITIZE_ADDRESS__ /* which reports a bad access itself, and then aborts */
	signal(SIGSEGV, print_replay);
#endif
}

void sim_set_tracing(bool is_on)
{
	traces = is_on;
}

void sim_set_trace_time(int64_t now_ms)
{
	trace_time_ms = now_ms;
}

void sim_trace(const char *format, ...)
{
	va_list arguments;

	if (!traces)
		return;
	if (trace_time_ms >= 0)
		printf("%6" PRId64 " ", trace_time_ms);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

/* Has the sanitizers abort, so that their findings are followed by the replay command too. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
	return "abort_on_error=1";
}

const char *__ubsan_default_options(void)
{
	return "abort_on_error=1";
}
