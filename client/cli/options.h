// A command's options: its help and its usage errors.
#ifndef GBTS_CLIENT_CLI_OPTIONS_H
#define GBTS_CLIENT_CLI_OPTIONS_H

#include "proto/support/options.h"

// False means that the command must return *status at once: help or a usage error has been printed.
// operands may be NULL for a command that takes none.
bool options_parse(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands, int *status);

#endif
