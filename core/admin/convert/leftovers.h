/*
 * Reports each element and attribute that no part of the conversion has taken, with what to do
 * instead. Any thread.
 */
#pragma once

#include "admin/convert/conversion.h"

void leftovers_report(struct conversion *conversion, struct xml_element *root);
