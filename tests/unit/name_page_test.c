/* A page of names is full and in order, however the names are offered. */
#include "admin/mqtt/name_page.h"
#include "support/unit.h"

/* A scan meets a topic again if its retained message is replaced meanwhile. */
TEST(a_name_that_is_offered_again_takes_one_place_on_the_page)
{
	struct name_page page = {.limit = 3};

	for (const char *name = "abadacb"; *name; name++)
		name_page_offer(&page, (struct slice){name, 1});
	name_page_finish(&page);

	assert_int_equal(page.items.count, 3);
	assert_slice(blob_slice(page.items.items[0].name), "a");
	assert_slice(blob_slice(page.items.items[1].name), "b");
	assert_slice(name_page_next(&page), "c");
	assert_int_equal(page.total, 4);
	name_page_free(&page);
}
