// gbtsctl show: a picture of an event and its seeds, or of a detector.
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/remote/event_input.h"
#include "client/cli/report.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/truth.h"
#include "client/toolkit/show/detector_picture.h"
#include "client/toolkit/show/event_picture.h"
#include "proto/stored_file.h"
#include "proto/support/atomic_file.h"

#define MAX_LENGTH 1e5 // mm
#define MIN_SPAN 0.01
#define LEAST_LIKELY_PT 100 // MeV: no server seeks tracks below it
#define FULL_TURN 6.2832    // rounded up, as a user would write it

struct job {
    const char *geometry_path, *output, *layer, *vertices_path;
    const char *r, *z, *phi, *eta, *beam;
    double beam_position[2];
    struct operands events;
    struct seeds_source seeds;
    struct event_picture picture;
    struct view view;
    bool has_event_number, has_seed_option, all_modules, is_dark, as_json;
};

// The picture is drawn in memory first, so that a failure leaves the old file.
struct svg_buffer {
    FILE *stream;
    char *bytes;
    size_t size;
};

static bool save_picture(struct svg_buffer *svg, bool is_drawn, const char *path, struct failure *failure)
{
    bool is_whole = is_drawn && !ferror(svg->stream);
    is_whole &= svg->stream && fclose(svg->stream) == 0;
    struct atomic_file file;
    bool ok = is_whole ? atomic_file_open(&file, path, failure) : FAILED(failure, OUT_OF_MEMORY);
    if (ok) {
        fwrite(svg->bytes, 1, svg->size, file.stream);
        ok = atomic_file_commit(&file, failure);
    }
    free(svg->bytes);
    return ok;
}

struct figure {
    const char *name;
    size_t value;
};

static int report_picture(const struct job *job, size_t bytes, const struct figure *figures, size_t count)
{
    struct report report = {0};
    report_text(&report, "output", job->output);
    report_number(&report, "bytes", (double)bytes);
    for (size_t i = 0; i < count; i++)
        report_number(&report, figures[i].name, (double)figures[i].value);
    return report_print(&report, true);
}

// A name comes before a number.
static size_t find_layer(const Gbts__Geometry *geometry, const char *text)
{
    size_t named = geometry_find_layer(geometry, text);
    if (named != NO_LAYER)
        return named;
    double number;
    bool is_number = parse_numbers(text, &number, 1) && number == floor(number);
    return is_number && number >= 0 && number < (double)geometry->n_layers ? (size_t)number : NO_LAYER;
}

static int show_detector(const struct job *job, const Gbts__Geometry *geometry)
{
    struct detector_picture picture = {geometry, job->layer ? find_layer(geometry, job->layer) : NO_LAYER,
                                       job->all_modules};
    if (job->layer && picture.chosen == NO_LAYER)
        return message_error("%s has no layer '%s': the picture without --layer lists its %zu", job->geometry_path,
                             job->layer, geometry->n_layers);
    struct view view = job->view;
    char title[512];
    snprintf(title, sizeof title, "Detector %s", *geometry->name ? geometry->name : job->geometry_path);
    view.title = view.title ? view.title : title;
    struct svg_buffer svg = {0};
    struct failure failure;
    size_t links = 0;
    svg.stream = open_memstream(&svg.bytes, &svg.size);
    bool is_drawn = svg.stream && detector_picture_write(svg.stream, &view, &picture, &links);
    if (!save_picture(&svg, is_drawn, job->output, &failure))
        return message_error("%s", failure.message);
    const struct figure figures[] = {{"layers", geometry->n_layers}, {"links", links}};
    if (job->as_json)
        return report_picture(job, svg.size, figures, COUNT_OF(figures));
    message_note("wrote %s: %zu layers, %zu links", job->output, geometry->n_layers, links);
    return EXIT_DONE;
}

// The number in a file's name says more than its place does.
static void make_title(char *title, size_t size, const struct job *job, const struct event_picture *picture)
{
    uint64_t number = picture->hits ? event_number(picture->hits->name) : NO_EVENT_NUMBER;
    const char *detector = picture->geometry->name;
    snprintf(title, size, "Event %" PRIu64 "%s%s", number == NO_EVENT_NUMBER ? job->seeds.event : number,
             *detector ? " · detector " : "", detector);
}

static size_t count_slow_seeds(const struct event_picture *picture)
{
    size_t count = 0;
    for (size_t i = 0; i < picture->seeds->count; i++)
        count += picture->seeds->items[i].pt < picture->min_pt;
    return count;
}

static int draw_event(const struct job *job, const struct event_picture *picture)
{
    char title[512];
    make_title(title, sizeof title, job, picture);
    struct view view = job->view;
    view.title = view.title ? view.title : title;
    struct svg_buffer svg = {0};
    struct failure failure;
    struct drawn_counts drawn = {0};
    svg.stream = open_memstream(&svg.bytes, &svg.size);
    bool is_drawn = svg.stream && event_picture_write(svg.stream, &view, picture, &drawn);
    if (!save_picture(&svg, is_drawn, job->output, &failure))
        return message_error("%s", failure.message);
    const struct figure figures[] = {{"hits", picture->hits ? picture->hits->count : 0},
                                     {"hits_drawn", drawn.hits},
                                     {"seeds", picture->seeds ? picture->seeds->count : 0},
                                     {"seeds_drawn", drawn.seeds},
                                     {"vertices", picture->vertices ? picture->vertices->count : 0},
                                     {"vertices_drawn", drawn.vertices}};
    if (job->as_json)
        return report_picture(job, svg.size, figures, COUNT_OF(figures) - (picture->vertices ? 0 : 2));
    char vertices[48] = "";
    if (picture->vertices)
        snprintf(vertices, sizeof vertices, ", %zu vertices", drawn.vertices);
    if (picture->hits && picture->seeds)
        message_note("wrote %s: %zu %s, %zu seeds%s", job->output, drawn.hits, picture->hits->kind, drawn.seeds,
                     vertices);
    else
        message_note("wrote %s: %zu %s%s", job->output, drawn.hits + drawn.seeds,
                     picture->hits ? picture->hits->kind : "seeds", vertices);
    if (picture->seeds && drawn.seeds < picture->seeds->count)
        message_note("%zu of the event's %zu seeds are hidden: %zu under --min-pt, and %zu outside --eta or the zoom",
                     picture->seeds->count - drawn.seeds, picture->seeds->count, count_slow_seeds(picture),
                     picture->seeds->count - drawn.seeds - count_slow_seeds(picture));
    return EXIT_DONE;
}

// Says what would make the picture mislead. It is drawn all the same.
static int check_event(const struct job *job, const struct shown_hits *hits, const struct shown_seeds *seeds)
{
    double min_pt = job->picture.min_pt;
    if (min_pt > 0 && min_pt < LEAST_LIKELY_PT)
        message_note("warning: --min-pt is in MeV: for %g GeV, give %g", min_pt, min_pt * MEV_PER_GEV);
    unsigned told = 0;
    if (hits)
        event_tell_caveats(hits->name, job->seeds.event, hits->caveats, &told);
    if (seeds && seeds->count == 0)
        message_note("%s has no seeds of event %" PRIu64, job->seeds.path, job->seeds.event);
    else if (seeds && !seeds->has_parameters)
        message_note("%s has no track parameters, so pT and eta are rough ones from the hits", job->seeds.path);
    if (hits && hits->unplaced > 0)
        return message_error("%zu of the event's %s are left out; the first: %s", hits->unplaced, hits->kind,
                             hits->first_unplaced.message);
    if (hits && seeds && !shown_hits_cover(hits, seeds->points, seeds->point_count))
        return message_error("the seeds of event %" PRIu64 " do not lie on these %s: does --event give the event's "
                             "place among those that seed was given?",
                             job->seeds.event, hits->kind);
    return EXIT_DONE;
}

// A table without the column event is of whichever is shown.
static bool read_vertices(const struct job *job, struct vertex_table *table, struct event_vertices *vertices,
                          struct failure *failure)
{
    if (!vertex_table_read(job->vertices_path, table, failure))
        return false;
    *vertices = vertex_table_event(table, table->has_events ? job->seeds.event : 0);
    if (vertices->count == 0)
        message_note("%s has no vertices of event %" PRIu64, job->vertices_path, job->seeds.event);
    return true;
}

static int show_event(struct job *job, const Gbts__Geometry *geometry)
{
    if (geometry->field == 0 && job->picture.min_pt > 0) {
        message_note("warning: --min-pt has no effect: without a field, seeds have no pT");
        job->picture.min_pt = 0;
    }
    const struct hits_source source = {geometry, job->events.items, job->events.count, job->seeds.event,
                                       job->all_modules};
    struct shown_hits hits = {0};
    struct shown_seeds seeds = {0};
    struct vertex_table vertex_table = {0};
    struct event_vertices vertices;
    struct event_picture picture = job->picture;
    picture.vertices = job->vertices_path ? &vertices : NULL;
    picture.geometry = geometry;
    picture.hits = job->events.count > 0 ? &hits : NULL;
    picture.seeds = job->seeds.path ? &seeds : NULL;
    job->seeds.field = geometry->field;
    struct failure failure;
    int status = EXIT_BAD_INPUT;
    bool has_hits = !picture.hits || shown_hits_read(&source, &hits, &failure);
    job->seeds.event_name = hits.name;
    if (!has_hits || (picture.seeds && !shown_seeds_read(&job->seeds, &seeds, &failure)) ||
        (picture.vertices && !read_vertices(job, &vertex_table, &vertices, &failure))) {
        message_error("%s", failure.message);
    } else {
        status = check_event(job, picture.hits, picture.seeds);
        status = draw_event(job, &picture) == EXIT_DONE ? status : EXIT_BAD_INPUT;
    }
    shown_hits_free(&hits);
    shown_seeds_free(&seeds);
    free(vertex_table.rows);
    return status;
}

// Only angles may come in falling order: they then cross pi.
static bool parse_range(const char *name, const char *text, struct range limits, struct range *range)
{
    double ends[2] = {-INFINITY, INFINITY};
    bool ok = !text || (parse_numbers(text, ends, 2) && range_holds(limits, ends[0]) && range_holds(limits, ends[1]));
    bool is_angle = limits.high == FULL_TURN;
    *range = (struct range){ends[0], is_angle && ends[1] < ends[0] ? ends[1] + 2 * M_PI : ends[1]};
    if (ok && range->high - range->low >= MIN_SPAN * (1 - 1e-6))
        return true;
    message_usage("show", "--%s takes MIN,MAX from %g to %g and at least %g apart, not '%s'", name, limits.low,
                  limits.high, MIN_SPAN, text);
    return false;
}

static int finish_options(struct job *job)
{
    bool is_event = job->seeds.path || job->events.count > 0;
    if (job->has_seed_option && !job->seeds.path)
        return message_usage("show", "--min-pt, --eta and --beam go with --seeds");
    if (job->vertices_path && !is_event)
        return message_usage("show", "--vertices goes with --seeds or an EVENT");
    if (is_standard_stream(job->vertices_path) && is_standard_stream(job->seeds.path))
        return message_usage("show", "--seeds and --vertices cannot both be standard input");
    if (job->has_event_number && !is_event)
        return message_usage("show", "--event goes with --seeds or an EVENT");
    if (job->layer && is_event)
        return message_usage("show", "--layer is for the picture of a detector, which takes no seeds or EVENT");
    if (job->as_json && is_standard_output(job->output))
        return message_usage("show", "--json and -o - would both write to standard output");
    if (foreign_ending(job->output))
        return message_usage("show",
                             "it draws only SVG, not %s: end the name in .svg, and convert that with a program "
                             "such as rsvg-convert",
                             foreign_ending(job->output));
    double *beam = job->beam_position;
    job->seeds.beam = job->beam ? beam : NULL;
    if (job->beam && (!parse_numbers(job->beam, beam, 2) || hypot(beam[0], beam[1]) > MAX_LENGTH))
        return message_usage("show", "--beam takes X,Y in mm, not '%s'", job->beam);
    job->view.theme = job->is_dark ? &dark_theme : &light_theme;
    bool ok = parse_range("r", job->r, (struct range){0, MAX_LENGTH}, &job->view.r) &&
              parse_range("z", job->z, (struct range){-MAX_LENGTH, MAX_LENGTH}, &job->view.z) &&
              parse_range("phi", job->phi, (struct range){-FULL_TURN, FULL_TURN}, &job->view.phi) &&
              parse_range("eta", job->eta, (struct range){-100, 100}, &job->picture.eta);
    const struct command_files files = {job->output, .inputs = {job->geometry_path, job->vertices_path},
                                        .seeds = job->seeds.path, .events = job->events.items,
                                        .event_count = job->events.count};
    return ok ? options_check_outputs("show", &files) : EXIT_USAGE;
}

int command_show(int argc, char **argv)
{
    struct job job = {0};
    const struct command_option options[] = {
        {"geometry", "FILE", "from 'gbtsctl geometry'", .required = true, .text = &job.geometry_path},
        {"output", "SVG", "the picture; - is standard output", 'o', .required = true, .text = &job.output},
        {"seeds", "CSV", "from 'gbtsctl seed' or ACTS; also a folder of ACTS's", .text = &job.seeds.path},
        {"vertices", "CSV", "from 'gbtsctl seed --vertices'", .text = &job.vertices_path},
        {"event", "N", "which event of the seeds, and of several EVENTs, from 0", .integer = &job.seeds.event,
         .max = 1e15, .given = &job.has_event_number},
        {"min-pt", "MEV", "only the seeds from this pT on", .number = &job.picture.min_pt, .max = 1e7,
         .given = &job.has_seed_option},
        {"eta", "MIN,MAX", "only the seeds in this range", .text = &job.eta, .given = &job.has_seed_option},
        {"r", "MIN,MAX", "zoom in on these radii, in mm", .text = &job.r},
        {"z", "MIN,MAX", "zoom in on this stretch of the beam, in mm", .text = &job.z},
        {"phi", "MIN,MAX", "zoom in on this sector, anticlockwise, in rad", .text = &job.phi},
        {"beam", "X,Y", "the seeds' beam, in mm (default: the one that their file names, or 0,0)", .text = &job.beam,
         .given = &job.has_seed_option},
        {"layer", "NAME", "bring out this layer's links; its number does too", .text = &job.layer},
        {"all-modules", NULL, "also take in those outside the seeding layers", .flag = &job.all_modules},
        {"title", "TEXT", "in place of the event's and the geometry's names", .text = &job.view.title},
        {"dark", NULL, "light lines on a dark ground", .flag = &job.is_dark},
        {"json", NULL, "print what was drawn as JSON", .flag = &job.as_json},
    };
    const struct command_syntax syntax = {
        .name = "show",
        .operands = "[EVENT...]",
        .max_operands = SIZE_MAX,
        .description = "Draws an event's hits, its seeds or both, in x-y and r-z, as SVG. With neither, it draws the\n"
                       "detector's layers and links. It needs no server. EVENT is as for seed.",
        .example = "gbtsctl show --geometry detector.geometry --seeds seeds.csv -o event.svg events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, &job.events, &status))
        return status;
    status = finish_options(&job);
    if (status != EXIT_DONE)
        return status;
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(job.geometry_path, NULL, &failure);
    if (!geometry)
        return message_error("%s", failure.message);
    status = job.seeds.path || job.events.count > 0 ? show_event(&job, geometry) : show_detector(&job, geometry);
    geometry_free(geometry);
    return status;
}
