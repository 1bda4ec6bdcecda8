// The port at the end of an address, checked alike where it is bound and where it is connected to.
#ifndef GBTS_PROTO_SUPPORT_PORT_H
#define GBTS_PROTO_SUPPORT_PORT_H

#include <stdbool.h>

// Whether the text ends in ":PORT", with a port up to 65,535, or in ":*".
bool ends_in_port(const char *text);

#endif
