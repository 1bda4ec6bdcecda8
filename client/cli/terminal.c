#include "client/cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_can_redraw(int descriptor)
{
    const char *kind = getenv("TERM");
    if (!isatty(descriptor) || (kind && strcmp(kind, "dumb") == 0))
        return false;
    pid_t foreground = tcgetpgrp(descriptor); // fails for a terminal that does not control this process
    return foreground <= 0 || foreground == getpgrp();
}

struct terminal_size terminal_size(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct terminal_size){80, 24};
    return (struct terminal_size){size.ws_col, size.ws_row};
}
