// A command's options: its help and its usage errors.
#ifndef GBTS_CLIENT_CLI_OPTIONS_H
#define GBTS_CLIENT_CLI_OPTIONS_H

#include "client/toolkit/files/output_guard.h"
#include "proto/support/options.h"

// False means that the command must return *status at once: help or a usage error has been printed.
// operands may be NULL for a command that takes none.
bool options_parse(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands, int *status);
// Returns an enum exit_status, after a usage error if an output would destroy an input.
int options_check_outputs(const char *command, const struct command_files *files);

#endif
