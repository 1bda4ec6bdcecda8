// The JSON of detray, ACTS and traccc: geometry, digitisation and conditions.
#include "client/toolkit/detector/acts_detector.h"
#include "client/toolkit/detector/conditions_reader.h"
#include "client/toolkit/detector/derive.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"
#include "tests/unit/cli/digitization_text.h"
#include "tests/unit/cli/surface_text.h"

// An input has one file, and the others are sound: else few would get past the syntax of them all.
enum mode {
    GEOMETRY,
    DIGITIZATION,
    CONDITIONS,
    MODES,
};

// clang-format off
static const char *const geometries[] = {
    GEN3("{\"geo_id\": null, \"sensitive\": false},"
         ACTS_SURFACE(GEO_ID(8, 1), "\"sensitive\": true, " ACTS_RECTANGLE SLAB(0.15)) ","
         ACTS_SURFACE(GEO_ID(9, 1), BOUNDS("Disc", "Annulus", "380, 400, -0.1, 0.1, 0, 2, 3"))),
    DETRAY(DETRAY_SURFACE(IDENTIFIER(1), 1, NO_SOURCE, MASKS(5, "8.4, 36")) ","
           DETRAY_SURFACE(IDENTIFIER(2), 2, BIG_ID, MASKS(0, "380, 400, -0.1, 0.1, 0, 2, 3"))),
    DETRAY(DETRAY_SURFACE("\"barcode\": 7", 1, "0", "\"mask\": " MASK(7, "6, 8.4, 36, 0.0139"))),
    SURFACE_MAP("surfaces", ACTS_SURFACE(BIG_ID, BOUNDS("Plane", "Trapezoid", "6, 8.4, 36, 0"))),
    "\xEF\xBB\xBF{\"Surfaces\": " SURFACE_MAP("Material Surface Map", ACTS_SURFACE("1", ACTS_RECTANGLE)) "}",
};
static const char digitization[] = MAP(
    ENTRY("", 0.1, PIXELS) "," ENTRY(VOLUME(8) SENSITIVE(1), 0, VARIABLE(3, "-0.2, -0.1, 0, 0.3")));
static const char conditions[] = MAP(
    "{" VOLUME(8) "\"value\": {\"geometric\": {\"threshold\": 0.01, \"segmentation\": {\"binningdata\": "
    "{\"shift\": [0.01, 0]}}}}}," ENTRY(VOLUME(8) LAYER(4), 0.1, PIXELS));
// clang-format on

static Gbts__Geometry *sample;
static struct failure failure;

static bool read_detector(const char *surfaces, const char *cells)
{
    struct module_list list;
    struct acts_findings findings;
    if (!fuzz_explained(acts_detector_read(&(struct acts_source){surfaces, cells, 0}, &list, &findings, &failure),
                        &failure))
        return false;
    struct derivation settings = derivation_defaults();
    Gbts__Geometry *geometry = geometry_derive(&list, &settings, &failure);
    if (fuzz_explained(geometry, &failure))
        fuzz_explained(geometry_check(geometry, &failure), &failure);
    geometry_free(geometry);
    module_list_free(&list);
    return true;
}

static bool read_conditions(const char *path)
{
    Gbts__Conditions *made = conditions_from_tables(sample->modules, "", path, NULL, NULL, &failure);
    bool is_read = fuzz_explained(made, &failure);
    REQUIRE(!is_read || conditions_check(made, &failure));
    conditions_free(made);
    return is_read;
}

static bool read_input(const struct fuzz_input *input)
{
    const char *path = fuzz_write("input.json", input->parts[0]);
    if (input->mode % MODES == CONDITIONS)
        return read_conditions(path);
    return input->mode % MODES == GEOMETRY ? read_detector(path, fuzz_path("digitization.json"))
                                           : read_detector(fuzz_path("geometry.json"), path);
}

void fuzz_run(const struct fuzz_input *input)
{
    read_input(input);
}

static void seed(enum mode mode, const char *text, const char *kept_as)
{
    struct fuzz_input input = {mode, {fuzz_text(text)}};
    if (kept_as)
        fuzz_write(kept_as, input.parts[0]);
    else
        REQUIRE(read_input(&input));
    fuzz_seed(input);
}

void fuzz_prepare(void)
{
    sample = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(sample);
    seed(DIGITIZATION, digitization, "digitization.json");
    seed(GEOMETRY, geometries[0], "geometry.json");
    for (size_t i = 0; i < sizeof geometries / sizeof *geometries; i++)
        seed(GEOMETRY, geometries[i], NULL);
    seed(CONDITIONS, conditions, NULL);
}
