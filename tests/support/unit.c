#include "support/unit.h"

#include "base/array.h"

static ARRAY_OF(struct CMUnitTest) tests;

void unit_register(const char *name, CMUnitTestFunction run)
{
	array_push(&tests, (struct CMUnitTest){.name = name, .test_func = run});
}

void unit_assert_slice(struct slice slice, const char *expected, const char *file, int line)
{
	char *actual = slice_to_string(slice);

	_assert_string_equal(actual, expected, file, line);
	_assert_int_equal(slice.length, strlen(expected), file, line);
	free(actual);
}

/* An argument such as "selector_*" chooses tests by name. */
int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return _cmocka_run_group_tests("unit", tests.items, tests.count, NULL, NULL) != 0;
}
