/*
 * The man pages, penstock(1) and penstock.conf(5), from the tables of commands and settings.
 */
#pragma once

#include "cli/arguments.h"

void man_pages_print_commands(const command_list *commands);
void man_pages_print_settings(void);
