/*
 * Prints the man pages penstock(1) and penstock.conf(5) from the tables of commands and settings,
 * so that they cannot drift from the code. Main thread.
 */
#pragma once

#include "cli/arguments.h"

void man_pages_print_commands(const command_list *commands);
void man_pages_print_settings(void);
