// Every reader of CSV, and the work that gbtsctl then does with what it has read.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "client/toolkit/detector/acts_detector.h"
#include "client/toolkit/detector/conditions_reader.h"
#include "client/toolkit/detector/derive.h"
#include "client/toolkit/detector/detector_reader.h"
#include "client/toolkit/detector/field_map_reader.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/learning/learn.h"
#include "client/toolkit/learning/learn_shifts.h"
#include "client/toolkit/validation/validation.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

enum mode {
    DETECTOR,
    CELLS,
    CONDITIONS,
    SEEDS,
    LEARNING,
    ACTS_DETECTOR,
    ACTS_SEEDS,
    ACTS_LEARNING,
    FIELD_MAP,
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

static void derive(struct module_list *list)
{
    struct derivation settings = derivation_defaults();
    Gbts__Geometry *derived = geometry_derive(list, &settings, &failure);
    if (fuzz_explained(derived, &failure))
        fuzz_explained(geometry_check(derived, &failure), &failure);
    geometry_free(derived);
    module_list_free(list);
}

static void read_detector(const struct fuzz_input *input)
{
    struct module_list list;
    if (fuzz_explained(detector_read(write_first("detector.csv", input), &list, &failure), &failure))
        derive(&list);
}

static void read_acts_detector(const struct fuzz_input *input)
{
    struct module_list list;
    struct acts_findings findings;
    const char *digitization = write_first("digitization.json", input),
               *table = fuzz_write("detector.csv", input->parts[1]);
    if (fuzz_explained(acts_detector_read(&(struct acts_source){table, digitization, 0}, &list, &findings, &failure),
                       &failure))
        derive(&list);
}

static void read_field_map(const struct fuzz_input *input)
{
    Gbts__Geometry mapped = *geometry;
    mapped.field_map = field_map_read(write_first("modules.csv", input), &failure);
    if (!fuzz_explained(mapped.field_map, &failure))
        return;
    REQUIRE(geometry_check(&mapped, &failure));
    fuzz_explained(field_map_suits(&mapped, "field.txt", &failure), &failure);
    field_map_free(mapped.field_map);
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

static enum mode mode_of(const struct fuzz_input *input)
{
    return (input->mode & ~COMPRESSED) % READERS;
}

static char *write_truth(const struct fuzz_input *input)
{
    if (mode_of(input) >= ACTS_SEEDS) {
        fuzz_write("acts-hits.csv", input->parts[1]);
        fuzz_write("acts-" TRUTH_ACTS_MAP ".csv", input->parts[2]);
        fuzz_write("acts-particles_simulated.csv", input->parts[3]);
        return fuzz_path("acts");
    }
    fuzz_write("event-hits.csv", input->parts[1]);
    fuzz_write("event-truth.csv", input->parts[2]);
    fuzz_write("event-particles.csv", input->parts[3]);
    return fuzz_path("event");
}

static void read_seeds(const struct fuzz_input *input)
{
    char *event = write_truth(input);
    char *events[] = {event, event};
    size_t count = mode_of(input) == ACTS_SEEDS ? 1 : 2;
    struct validation_input order = {
        geometry, write_first("seeds.csv", input), .events = {.names = events, .count = count}, .min_pt = 900,
        .vertices = input->parts[4].len ? fuzz_write("vertices.csv", input->parts[4]) : NULL};
    struct validation validation;
    fuzz_explained(validation_run(&order, &validation, &failure), &failure);
    validation_free(&validation);
}

static void learn(const struct fuzz_input *input)
{
    write_first(mode_of(input) == ACTS_LEARNING ? "acts-cells.csv" : "event-cells.csv", input);
    char *event = write_truth(input);
    const struct true_events events = {.names = &event, .count = 1};
    struct layer_shift *shifts = learn_shifts(geometry, &events, &failure);
    fuzz_explained(shifts, &failure);
    free(shifts);

    Gbts__Geometry *pupil = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(pupil);
    struct learning settings = learning_defaults();
    settings.learns_links = true;
    struct learning_summary learned;
    if (fuzz_explained(geometry_learn(pupil, &settings, &events, &learned, &failure), &failure))
        REQUIRE(geometry_check(pupil, &failure));
    geometry_free(pupil);
}

void fuzz_run(const struct fuzz_input *input)
{
    static void (*const readers[READERS])(const struct fuzz_input *) = {read_detector, read_cells, read_conditions,
                                                                        read_seeds,    learn,      read_acts_detector,
                                                                        read_seeds,    learn,      read_field_map};
    readers[mode_of(input)](input);
}

static void seed_with_truth(enum mode mode, const char *first)
{
    const char *hits = "hit_id,x,y,z,volume_id,layer_id,module_id\n1,30.5,0.1,0.5,8,2,1\n2,60.5,0.1,1,8,4,1\n"
                       "3,90.5,0.1,1.5,8,6,1\n4,120.5,0.1,2,8,8,1\n";
    const char *truth = "hit_id,particle_id,tx,ty,tz\n1,7,30.5,0.1,0.5\n2,7,60.5,0.1,1\n3,7,90.5,0.1,1.5\n"
                        "4,7,120.5,0.1,2\n";
    const char *particles = "particle_id,particle_type,vx,vy,vz,px,py,pz,q\n7,211,0,0,0,9,0.01,0.15,1\n";
    const char *vertices =
        strstr(first, "vertex_id") ? "event,vertex_id,z,sigma_z,seeds,sum_pt2\n0,0,0.01,0.1,1,8e7\n0,1,3,1,2,1\n" : "";
    fuzz_seed((struct fuzz_input){
        mode, {fuzz_text(first), fuzz_text(hits), fuzz_text(truth), fuzz_text(particles), fuzz_text(vertices)}});
}

#define BARCODE "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart,"

static void seed_with_acts_truth(enum mode mode, const char *first)
{
    const char *hits = BARCODE "geometry_id,tx,ty,tz\n1,0,7,0,0,576460889742377216,30.5,0.1,0.5\n"
                               "1,0,7,0,0,576461027181330688,60.5,0.1,1\n1,0,7,0,0,576461164620284160,90.5,0.1,1.5\n"
                               "1,0,7,0,0,576461302059237632,120.5,0.1,2\n1,0,7,1,1,576461302059237632,120.5,0.1,2\n";
    const char *map = "measurement_id,hit_id\n0,0\n1,1\n2,2\n3,3\n3,4\n";
    const char *particles = BARCODE "particle_type,vx,vy,vz,px,py,pz,q\n1,0,7,0,0,211,0,0,0,9,0.01,0.15,1\n";
    fuzz_seed((struct fuzz_input){mode, {fuzz_text(first), fuzz_text(hits), fuzz_text(map), fuzz_text(particles)}});
}

static void seed_acts(void)
{
    const char *digitization =
        "{\"acts-geometry-hierarchy-map\":{\"format-version\":0,\"value-identifier\":\"digitization-configuration\"},"
        "\"entries\":[{\"volume\":9,\"layer\":2,\"sensitive\":1,\"extra\":0,\"value\":{\"smearing\":[]}},"
        "{\"volume\":8,\"value\":{\"geometric\":{\"thickness\":0.15,\"segmentation\":{\"binningdata\":["
        "{\"value\":\"binX\",\"type\":\"equidistant\",\"bins\":336,\"min\":-8.4,\"max\":8.4},"
        "{\"value\":\"AxisY\",\"type\":\"arbitrary\",\"bins\":3,\"boundaries\":[-0.2,-0.1,0,0.3]}]}}}}]}";
    const char *surfaces = "geometry_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,bounds_type,bound_param0,"
                           "bound_param1,bound_param2,bound_param3,module_t\n"
                           "576460889742377216,30,0,0,0,1,0,0,0,1,6,-8.4,-0.2,8.4,0.3,0.15\n"
                           "576461027181330688,60,0,0,0,1,0,0,0,1,7,6,8.4,0.3,0,0.15\n"
                           "648518483780305152,0,0,600,1,0,0,0,1,0,11,380,400,-0.1,0.1,0.3\n";
    fuzz_seed((struct fuzz_input){ACTS_DETECTOR, {fuzz_text(digitization), fuzz_text(surfaces)}});
    fuzz_seed((struct fuzz_input){ACTS_DETECTOR | COMPRESSED, {fuzz_text(digitization), fuzz_text(surfaces)}});
    seed_with_acts_truth(ACTS_SEEDS, "seed_id,bX,bY,bZ,mX,mY,mZ,tX,tY,tZ,quality,Hits_ID\n"
                                     "0,30.5,0.1,0.5,60.5,0.1,1,90.5,0.1,1.5,-inf,\"[0,1,2,]\"\n"
                                     "1,30.5,0.1,0.5,60.5,0.1,1,90.5,0.1,1.5,120.5,0.1,2,7,\"[0,1,2,3,]\"\n");
    seed_with_acts_truth(ACTS_LEARNING, "measurement_id,channel0,channel1,value\n0,160,810,0.1\n0,161,810,0.1\n"
                                        "1,160,820,0.1\n2,160,830,1\n3,160,840,1\n");
}

#define FIT ",1e-4,0,0.02,0,0,1e-9,1e-6,1e-6,0.01,0.01\n"

void fuzz_prepare(void)
{
    geometry = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(geometry);
    seed_acts();
    fuzz_seed((struct fuzz_input){FIELD_MAP, {fuzz_read("tests/data/field-map.txt")}});
    fuzz_seed((struct fuzz_input){FIELD_MAP, {fuzz_text("0,-900,0,2\n400,-900,0,2\n0,900,0,2\n400,900,0,2\n")}});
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
    seed_with_truth(SEEDS, "event,seed_id,x,y,z,vertex_id,round\n0,0,30.5,0.1,0.5,0,1\n0,0,60.5,0.1,1,0,1\n"
                           "0,0,90.5,0.1,1.5,0,1\n1,0,1,2,3,,2\n");
    seed_with_truth(SEEDS, "event,seed_id,x,y,z\n0,0,30.5,0.1,0.5\n0,0,60.5,0.1,1\n0,0,90.5,0.1,1.5\n1,0,1,2,3\n");
    seed_with_truth(SEEDS, "event,seed_id,x,y,z,quality,q_over_pt,phi,eta,z0,d0,cov_q_over_pt_q_over_pt,cov_phi_phi,"
                           "cov_eta_eta,cov_z0_z0,cov_d0_d0\n0,0,30.5,0.1,0.5,1" FIT "0,0,60.5,0.1,1,1" FIT
                           "0,0,90.5,0.1,1.5,1" FIT);
}
