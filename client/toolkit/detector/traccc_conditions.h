// traccc's conditions JSON: the shift and threshold of a volume's modules, of a layer's or of one (docs/acts.md).
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_TRACCC_CONDITIONS_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_TRACCC_CONDITIONS_H

#include "client/toolkit/files/byte_source.h"
#include "proto/stored_file.h"

struct module_setting {
    bool listed;
    float threshold, shift_u, shift_v;
};

// `settings` has one for each module, and keeps what the file does not give. It closes the source. A failure names
// file, place and cause.
bool traccc_conditions_read(struct byte_source *source, const char *path, const Gbts__ModuleTable *modules,
                            struct module_setting *settings, struct failure *failure);

#endif
