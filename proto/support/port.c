#include "proto/support/port.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// ZeroMQ would take 70000 for port 4464, and "80x" for 80.
bool ends_in_port(const char *text)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : "";
    bool digits = *port && port[strspn(port, "0123456789")] == '\0';
    return strcmp(port, "*") == 0 || (digits && strtoul(port, NULL, 10) <= UINT16_MAX);
}
