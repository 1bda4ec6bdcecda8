#include "client/cli/output.h"

#include <errno.h>
#include <string.h>

#include "client/cli/message.h"

bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

bool output_open(struct output *output, const char *path)
{
    if (!path || is_standard_stream(path)) {
        *output = (struct output){stdout, "standard output"};
        return true;
    }
    *output = (struct output){fopen(path, "we"), path};
    if (!output->file)
        message_error("cannot write %s: %s", path, strerror(errno));
    return output->file != NULL;
}

bool output_close(struct output *output)
{
    FILE *file = output->file;
    if (!file)
        return true;
    output->file = NULL;
    bool failed_earlier = ferror(file);
    bool failed_now = (file == stdout ? fflush(file) : fclose(file)) != 0;
    if (failed_earlier || failed_now)
        message_error("cannot write %s: %s", output->name, failed_now ? strerror(errno) : "some of it was lost");
    return !failed_earlier && !failed_now;
}
