/*
 * The first start on a restored backup. Loop thread. The broker delivers nothing until an operator
 * resumes it, since messages consumed after the backup would be delivered again.
 */
#pragma once

#include "admin/state/admin.h"

/*
 * Pauses the broker, warns of redeliveries and prepared transactions, and deletes the
 * RECORD_BACKUP.
 */
void after_restore_pause(struct admin *admin, int64_t taken_ms);
