#include "proto/event_file.h"

#include "proto/features.h"

static bool check(const ProtobufCMessage *message, struct failure *failure)
{
    return ((const Gbts__EventFile *)message)->n_events > 0 || FAILED(failure, "it holds no event");
}

static uint32_t format_version(const ProtobufCMessage *message)
{
    const Gbts__Options *options = ((const Gbts__EventFile *)message)->options;
    if (!options)
        return 1;
    if (options->with_all_measurements || options->with_vertices || options->near_vertices || options->max_d0 != 0 ||
        has_chosen_columns(options))
        return 3;
    return options->trial ? 2 : 1;
}

static const struct file_kind events_kind = {GBTS__STORED_FILE__KIND__EVENTS, &gbts__event_file__descriptor, check,
                                             format_version};

bool event_file_write(const char *path, const Gbts__EventFile *file, struct failure *failure)
{
    return envelope_write(path, &events_kind, &file->base, NULL, failure);
}

size_t event_file_size(const Gbts__EventFile *file)
{
    return gbts__event_file__get_packed_size(file) + ENVELOPE_BYTES;
}

Gbts__EventFile *event_file_read(const char *path, struct failure *failure)
{
    return (Gbts__EventFile *)envelope_read(path, &events_kind, NULL, failure);
}

Gbts__EventFile *event_file_read_from(struct byte_reader reader, struct failure *failure)
{
    return (Gbts__EventFile *)envelope_read_from(reader, &events_kind, NULL, failure);
}

void event_file_free(Gbts__EventFile *file)
{
    gbts__event_file__free_unpacked(file, NULL);
}
