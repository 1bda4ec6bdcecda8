// The module table: what both ends must agree on in order to exchange cells. All of this is safe from any thread.
#ifndef GBTS_PROTO_MODULE_TABLE_H
#define GBTS_PROTO_MODULE_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

#define MODULE_NOT_FOUND SIZE_MAX
#define AXIS_MAX_CHANNELS 65535

// Checks column lengths, rising ids, design indices, axes and the compact form. A NULL table fails.
// Everything else here needs a table that has passed.
bool module_table_check(const Gbts__ModuleTable *table, struct failure *failure);

// A hash of all that decides how cells are encoded and which are sent: ids, channel counts, compact forms, and whether
// a module is used for seeds. Cell edges, thickness and layer numbers may change without changing it. Never 0.
uint64_t module_table_fingerprint(const Gbts__ModuleTable *table);

// The module's index in the table's columns, or MODULE_NOT_FOUND.
size_t module_table_find(const Gbts__ModuleTable *table, uint64_t id);

// The lower edge of a channel. Channel axis->channels gives the upper edge of the last one.
double axis_edge(const Gbts__Axis *axis, uint32_t channel);
// The channel that holds a local position, or the nearest one.
uint32_t axis_channel(const Gbts__Axis *axis, double position);

#endif
