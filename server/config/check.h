// What can be told of the settings with nothing bound and no device touched.
#ifndef GBTS_SERVER_CONFIG_CHECK_H
#define GBTS_SERVER_CONFIG_CHECK_H

#include "server/config/settings.h"

// The addresses, the keys and the folder for failed events. It is quick, and every start begins with it.
bool check_settings(const struct settings *settings, struct failure *failure);
// Loads the geometry and the conditions on the CPU.
bool check_detector(const struct settings *settings, struct failure *failure);

#endif
