// What a command must know before it draws over its own lines.
#ifndef GBTS_CLIENT_CLI_TERMINAL_H
#define GBTS_CLIENT_CLI_TERMINAL_H

#include <stdbool.h>

#define TERMINAL_CLEAR_LINE "\r\033[K"

struct terminal_size {
    int columns, rows;
};

// False for a pipe or a file, for a terminal that cannot move its cursor, and while this job is in the background.
bool terminal_can_redraw(int descriptor);
// 80 by 24 when the terminal does not say.
struct terminal_size terminal_size(int descriptor);

#endif
