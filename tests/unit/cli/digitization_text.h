// Digitisation JSON as string literals.
#ifndef GBTS_TESTS_UNIT_CLI_DIGITIZATION_TEXT_H
#define GBTS_TESTS_UNIT_CLI_DIGITIZATION_TEXT_H

#define MAP(entries)                                                                                                   \
    "{\"acts-geometry-hierarchy-map\": {\"format-version\": 0, \"value-identifier\": \"digitization-configuration\"}," \
    " \"entries\": [" entries "]}"
#define EQUAL(direction, bins, min, max)                                                                               \
    "{\"value\": \"" direction "\", \"type\": \"equidistant\", \"bins\": " #bins ", \"min\": " #min ", \"max\": " #max \
    "}"
#define EDGES(list) "{\"value\": \"binX\", \"type\": \"arbitrary\", \"bins\": 2, \"boundaries\": [" list "]}"
#define VARIABLE(bins, list) "{\"value\": \"binX\", \"type\": \"variable\", \"bins\": " #bins ", \"edges\": [" list "]}"
#define ENTRY(where, thickness, axes)                                                                                 \
    "{" where "\"value\": {\"geometric\": {\"thickness\": " #thickness ", \"segmentation\": {\"binningdata\": [" axes \
    "]}}}}"
#define PIXELS EQUAL("binX", 336, -8.4, 8.4) "," EQUAL("binY", 1440, -36, 36)
#define VOLUME(number) "\"volume\": " #number ","
#define LAYER(number) "\"layer\": " #number ","
#define SENSITIVE(number) "\"sensitive\": " #number ","

#endif
