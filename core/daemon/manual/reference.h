/*
 * Prints the files that are generated from the tables in the code. Main thread. `make generate`
 * writes them, and a test fails when one is stale.
 */
#pragma once

/* etc/penstock.conf */
void reference_print_configuration(void);

/* docs/reference.md */
void reference_print_page(void);

/* webui/api.d.ts */
void reference_print_typescript(void);

/* Prints docs/idioms.md from the protocols' tables. */
void reference_print_idioms(void);
