// Every reader of CSV, and the work that gbtsctl then does with what it has read.
#include <stdlib.h>
#include <zlib.h>

#include "client/cli/detector/conditions_reader.h"
#include "client/cli/detector/derive.h"
#include "client/cli/detector/detector_reader.h"
#include "client/cli/detector/learn.h"
#include "client/cli/files/event_reader.h"
#include "client/cli/validation/validation.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

enum mode {
    DETECTOR,
    CELLS,
    CONDITIONS,
    SEEDS,
    LEARNING,
    READERS,
    COMPRESSED = 0x80, // the first part is compressed on its way; any part may also be gzip as it stands
};

static Gbts__Geometry *geometry;
static struct failure failure;

static char *write_first(const char *name, const struct fuzz_input *input)
{
    if (!(input->mode & COMPRESSED))
        return fuzz_write(name, input->parts[0]);
    gzFile file = gzopen(fuzz_path(name), "wb1");
    REQUIRE(file && gzwrite(file, input->parts[0].data, input->parts[0].len) == (int)input->parts[0].len);
    REQUIRE(gzclose(file) == Z_OK);
    return fuzz_path(name);
}

static void read_detector(const struct fuzz_input *input)
{
    struct module_list list;
    if (!fuzz_explained(detector_read(write_first("detector.csv", input), &list, &failure), &failure))
        return;
    struct derivation settings = derivation_defaults();
    Gbts__Geometry *derived = geometry_derive(&list, &settings, &failure);
    if (fuzz_explained(derived, &failure))
        fuzz_explained(geometry_check(derived, &failure), &failure);
    geometry_free(derived);
    module_list_free(&list);
}

static void read_cells(const struct fuzz_input *input)
{
    write_first("event-cells.csv", input);
    fuzz_write("event-hits.csv", input->parts[1]);
    struct event_cells cells;
    bool read = fuzz_explained(event_read(fuzz_path("event"), &cells, &failure), &failure);
    REQUIRE(read || cells.count == 0);
    fuzz_touch(cells.module, cells.count * sizeof *cells.module);
    fuzz_touch(cells.channel0, cells.count * sizeof *cells.channel0);
    fuzz_touch(cells.channel1, cells.count * sizeof *cells.channel1);
    fuzz_touch(cells.activation, cells.count * sizeof *cells.activation);
    event_cells_free(&cells);
}

static void read_conditions(const struct fuzz_input *input)
{
    Gbts__Conditions *conditions = conditions_from_tables(geometry->modules, "", write_first("modules.csv", input),
                                                          fuzz_write("masked.csv", input->parts[1]), NULL, &failure);
    if (fuzz_explained(conditions, &failure))
        REQUIRE(conditions_check(conditions, &failure));
    conditions_free(conditions);
}

static char *write_truth(const struct fuzz_input *input)
{
    fuzz_write("event-hits.csv", input->parts[1]);
    fuzz_write("event-truth.csv", input->parts[2]);
    fuzz_write("event-particles.csv", input->parts[3]);
    return fuzz_path("event");
}

static void read_seeds(const struct fuzz_input *input)
{
    char *events[] = {write_truth(input), fuzz_path("event")};
    struct validation_input order = {
        geometry, write_first("seeds.csv", input), {.names = events, .count = 2}, .min_pt = 900};
    struct validation validation;
    fuzz_explained(validation_run(&order, &validation, &failure), &failure);
    residuals_free(&validation.residuals);
}

static void learn(const struct fuzz_input *input)
{
    write_first("event-cells.csv", input);
    char *event = write_truth(input);
    const struct true_events events = {.names = &event, .count = 1};
    struct layer_shift *shifts = learn_shifts(geometry, &events, &failure);
    fuzz_explained(shifts, &failure);
    free(shifts);

    Gbts__Geometry *pupil = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(pupil);
    struct learning settings = learning_defaults();
    settings.learns_links = true;
    struct lessons lessons;
    if (fuzz_explained(geometry_learn(pupil, &settings, &events, &lessons, &failure), &failure))
        REQUIRE(geometry_check(pupil, &failure));
    geometry_free(pupil);
}

void fuzz_run(const struct fuzz_input *input)
{
    static void (*const readers[READERS])(const struct fuzz_input *) = {read_detector, read_cells, read_conditions,
                                                                        read_seeds, learn};
    readers[(input->mode & ~COMPRESSED) % READERS](input);
}

static void seed_with_truth(enum mode mode, const char *first)
{
    const char *hits = "hit_id,x,y,z,volume_id,layer_id,module_id\n1,30.5,0.1,0.5,8,2,1\n2,60.5,0.1,1,8,4,1\n"
                       "3,90.5,0.1,1.5,8,6,1\n4,120.5,0.1,2,8,8,1\n";
    const char *truth = "hit_id,particle_id,tx,ty,tz\n1,7,30.5,0.1,0.5\n2,7,60.5,0.1,1\n3,7,90.5,0.1,1.5\n"
                        "4,7,120.5,0.1,2\n";
    const char *particles = "particle_id,particle_type,vx,vy,vz,px,py,pz,q\n7,211,0,0,0,9,0.01,0.15,1\n";
    fuzz_seed((struct fuzz_input){mode, {fuzz_text(first), fuzz_text(hits), fuzz_text(truth), fuzz_text(particles)}});
}

#define FIT ",1e-4,0,0.02,0,0,1e-9,1e-6,1e-6,0.01,0.01\n"

void fuzz_prepare(void)
{
    geometry = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(geometry);
    fuzz_seed((struct fuzz_input){DETECTOR, {fuzz_read("tests/data/detector.csv")}});
    fuzz_seed((struct fuzz_input){CELLS, {fuzz_read(SAMPLE_CELLS)}});
    fuzz_seed((struct fuzz_input){
        CELLS, {fuzz_text("\xef\xbb\xbfRun 7\r\n\"Geometry ID\";ch0;ch1;Value\r\n\r\n5;1;2;\"0,5\"\r\n")}});
    struct fuzz_input compressed = {CELLS | COMPRESSED, {fuzz_text("module\tch0\tch1\tvalue\n5\t1\t2\tnan\n")}};
    fuzz_seed((struct fuzz_input){CELLS, {fuzz_read(write_first("event-cells.csv", &compressed))}});
    fuzz_seed(compressed);
    fuzz_seed(
        (struct fuzz_input){CONDITIONS, {fuzz_read("tests/data/thresholds.csv"), fuzz_read("tests/data/masked.csv")}});
    const char *cells = "hit_id,ch0,ch1,value\n1,160,810,0.1\n1,161,810,0.1\n2,160,820,0.1\n3,160,830,1\n4,160,840,1\n";
    seed_with_truth(CELLS, cells);
    seed_with_truth(LEARNING, cells);
    seed_with_truth(SEEDS, "event,seed_id,x,y,z\n0,0,30.5,0.1,0.5\n0,0,60.5,0.1,1\n0,0,90.5,0.1,1.5\n1,0,1,2,3\n");
    seed_with_truth(SEEDS, "event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,cov_q_over_pt_q_over_pt,cov_phi_phi,"
                           "cov_eta_eta,cov_z0_z0,cov_d0_d0\n0,0,30.5,0.1,0.5,1" FIT "0,0,60.5,0.1,1,1" FIT
                           "0,0,90.5,0.1,1.5,1" FIT);
}
