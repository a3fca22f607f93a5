/* What the audit trail and a preview of definitions show in place of a secret. */
#pragma once

#include "base/slice.h"

#define HIDDEN_PASSWORD SLICE("(hidden)") /* a new one */
#define STORED_PASSWORD SLICE("(stored)") /* one that is replaced or removed */
