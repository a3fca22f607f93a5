#include "proto/openwire/codec/commands.h"

#define FAMILY_BOUNDS(family, layout, lowest, highest) \
	LOWEST_##family = (lowest), HIGHEST_##family = (highest),
enum {
	OW_FAMILIES(FAMILY_BOUNDS)
};

enum {
	MAY,
	MUST
};

/* Each layout's fields are listed in a function, so that `own_struct` can name its struct. */
#define VALUE_FIELD(kind, name, since) \
	{#name, OW_KIND_##kind, offsetof(own_struct, name), since, 0, 0, false},
#define OBJECT_FIELD(kind, name, since, family, presence)      \
	{#name,   OW_KIND_##kind,  offsetof(own_struct, name), \
	 since,   LOWEST_##family, HIGHEST_##family,           \
	 presence},
#define LAYOUT_FUNCTION(layout, is_command)                                            \
	static const struct ow_layout *layout_of_##layout(void)                        \
	{                                                                              \
		typedef struct ow_##layout own_struct;                                 \
		static const struct ow_field fields[] = {                              \
			OW_##layout(VALUE_FIELD, OBJECT_FIELD){0}};                    \
		static const struct ow_layout described = {fields, sizeof(own_struct), \
							   is_command};                \
                                                                                       \
		return &described;                                                     \
	}
OW_LAYOUTS(LAYOUT_FUNCTION)

#define TYPE_ROW(constant, code, layout, name) [code] = {name, layout_of_##layout},
static const struct {
	const char *name;
	const struct ow_layout *(*layout)(void);
} types[OW_TYPE_LIMIT] = {OW_TYPES(TYPE_ROW)};

const struct ow_layout *ow_layout_of(uint8_t type)
{
	return type < OW_TYPE_LIMIT && types[type].name ? types[type].layout() : NULL;
}

const char *ow_type_name(uint8_t type)
{
	return ow_layout_of(type) ? types[type].name : "command";
}
