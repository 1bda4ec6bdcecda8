// A file of events as they go on the wire, with what is needed to send them again. Safe from any thread.
#ifndef GBTS_PROTO_EVENT_FILE_H
#define GBTS_PROTO_EVENT_FILE_H

#include "proto/envelope.h"
#include "proto/service.pb-c.h"

// Replaces the file at once or not at all. There must be at least one event. The events are not checked, so that a bad
// one can be kept.
bool event_file_write(const char *path, const Gbts__EventFile *file, struct failure *failure);
// The size that the file will have, or a few bytes more.
size_t event_file_size(const Gbts__EventFile *file);

// NULL, with a failure that names the file. An event's columns may disagree in length, and `options` may be NULL.
Gbts__EventFile *event_file_read(const char *path, struct failure *failure);
// The same, but a failure does not name the file.
Gbts__EventFile *event_file_read_from(struct byte_reader reader, struct failure *failure);
// NULL does nothing.
void event_file_free(Gbts__EventFile *file);

#endif
