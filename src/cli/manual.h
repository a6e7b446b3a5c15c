/* Man pages and shell completion, made from the flag tables. Each `commands` ends with NULL. */
#pragma once

#include "cli/command.h"

void manual_print_command(const struct command *command);
void manual_print_overview(const struct command *const *commands);

MUST_CHECK struct error *completion_print(const struct command *const *commands, const char *shell);
