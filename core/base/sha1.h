/*
 * SHA-1, by OpenSSL, for the protocols that prescribe it. Not for security. Any thread.
 */
#pragma once

#include "base/slice.h"

struct sha1 {
	char bytes[20];
};

struct sha1 sha1_of(struct slice bytes);
