/*
 * The API's shapes as TypeScript declarations, against which the console is type-checked. Any
 * thread. `make generate` writes them to webui/api.d.ts, and a test fails when that is stale.
 */
#pragma once

#include "base/buffer.h"

void typescript_add_declarations(struct buffer *out);
