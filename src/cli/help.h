/* Help, man pages and shell completion, made from the flag tables. `commands` ends with NULL. */
#pragma once

#include "cli/command.h"

/* Such as "-o, --output FILE", indented as in a list. The caller frees it. */
char *flag_spelling(const struct flag *flag);

void help_print_command(const struct command *command);
void help_print_overview(const struct command *const *commands);

void manual_print_command(const struct command *command);
void manual_print_overview(const struct command *const *commands);

MUST_CHECK struct error *completion_print(const struct command *const *commands, const char *shell);
