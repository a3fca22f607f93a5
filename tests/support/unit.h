/*
 * What every unit test includes: cmocka, a few assertions, and seeded random numbers. Tests
 * register themselves before main(), and run on its thread.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"
#include "base/slice.h"
#include "base/status.h"
#include "support/dice.h"

void unit_register(const char *name, CMUnitTestFunction run);

/* Defines a test, and adds it to those that main() runs. */
#define TEST(name)                                                   \
	static void name(void **state);                              \
	__attribute__((constructor)) static void enlist_##name(void) \
	{                                                            \
		unit_register(#name, name);                          \
	}                                                            \
	static void name(__attribute__((unused)) void **state)

#define assert_slice(slice, expected) unit_assert_slice(slice, expected, __FILE__, __LINE__)
void unit_assert_slice(struct slice slice, const char *expected, const char *file, int line);
