// The geometry JSON of detray and ACTS as string literals. Each module stands at (30, 40, 5), with u = (-0.8, 0.6, 0)
// and v along z.
#ifndef GBTS_TESTS_UNIT_CLI_SURFACE_TEXT_H
#define GBTS_TESTS_UNIT_CLI_SURFACE_TEXT_H

#define TRANSFORM(rotation) "\"transform\": {\"translation\": [30, 40, 5], \"rotation\": [" rotation "]}"
#define BY_COLUMNS "-0.8, 0.6, 0, 0, 0, 1, 0.6, 0.8, 0"
#define BY_ROWS "-0.8, 0, 0.6, 0.6, 0, 0.8, 0, 1, 0"

// Volume 200, layer 2, module 1, extra 3: it needs all 64 bits, and a double would round it.
#define BIG_ID "14411518945024540931"
#define NO_SOURCE "18446744073709551615"

#define DETRAY(surfaces)                                                                                    \
    "{\"header\": {\"common\": {\"tag\": \"geometry\"}}, \"data\": {\"volumes\": [{\"surfaces\": null},\n{" \
    "\"transform\": {\"translation\": [0, 0, 900]}, \"surfaces\": [" surfaces "]}]}}"
#define MASK(shape, boundaries) "{\"shape\": " #shape ", \"volume_link\": 1, \"boundaries\": [" boundaries "]}"
#define MASKS(shape, boundaries) "\"masks\": [" MASK(shape, boundaries) "]"
#define IDENTIFIER(number) "\"identifier\": " #number
#define DETRAY_SURFACE(identifier, type, source, masks) \
    "{" identifier ", \"type\": " #type ", \"source\": " source ", " TRANSFORM(BY_COLUMNS) ", " masks "}"

#define GEN3(surfaces)                                                                                 \
    "{\"acts-geometry-volumes\": {\"format-version\": 1}, \"portals\": [], \"surfaces\": [\n" surfaces \
    "], \"volumes\": []}"
#define SURFACE_MAP(content, surface)                                                            \
    "{\"acts-geometry-hierarchy-map\": {\"format-version\": 0, \"value-identifier\": \"" content \
    "\"}, \"entries\": [{\"volume\": 200, \"value\": " surface "}]}"
#define BOUNDS(surface, type, values) \
    "\"type\": \"" surface "Surface\", \"bounds\": {\"type\": \"" type "Bounds\", \"values\": [" values "]}"
#define ACTS_RECTANGLE BOUNDS("Plane", "Rectangle", "-8.4, -36, 8.4, 36")
#define SLAB(thickness) ", \"material\": {\"type\": \"homogeneous\", \"data\": [[{\"thickness\": " #thickness "}]]}"
#define GEO_ID(volume, sensitive) "{\"volume\": " #volume ", \"sensitive\": " #sensitive "}"
#define ACTS_SURFACE(id, rest) "{\"geo_id\": " id ", " TRANSFORM(BY_ROWS) ", " rest "}"

#endif
