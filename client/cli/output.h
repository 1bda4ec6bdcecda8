// Results go to standard output or to the file of -o. Write with stdio; output_close tells whether it all arrived.
#ifndef GBTS_CLIENT_CLI_OUTPUT_H
#define GBTS_CLIENT_CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct output {
    FILE *file;
    const char *name;  // for messages
    int cause;         // the errno of a failed output_flush
    off_t whole_bytes; // the file's size before the record being written, or -1
};

// Whether the path is "-". It may be NULL.
bool is_standard_stream(const char *path);
// The same for an output, which may also be named /dev/stdout.
bool is_standard_output(const char *path);

// The path's ending where that promises compression or a format that gbtsctl never writes, such as ".png". Else NULL.
const char *foreign_ending(const char *path);
// Warns of such a name. `format` is what the file holds, such as "CSV". The path may be NULL.
void output_warn_of_name(const char *path, const char *format);

// A path of NULL or "-" means standard output. False, after a message, when the file cannot be made.
bool output_open(struct output *output, const char *path);
// Whether both are open, and would mix their rows.
bool outputs_are_same(const struct output *a, const struct output *b);
// If the next output_flush fails, a regular file is cut back to here, so that it holds no part of a record.
void output_begin_record(struct output *output);
// False when any write has failed. The message is left to output_close.
bool output_flush(struct output *output);
// False, after a message, when any write failed. Does nothing for an output that is zeroed or did not open.
bool output_close(struct output *output);

#endif
