#include "client/toolkit/show/event_picture.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/truth.h"
#include "client/toolkit/show/layers.h"
#include "client/toolkit/show/vertex_picture.h"

// In pixels.
enum {
    HEIGHT = 640,
    SQUARE = 480,
    RZ_LEFT = 620,
    RZ_WIDTH = 632,
    LEGEND_TOP = 622,
    LEGEND_STEP = 150,
    VERTEX_GAP = 12,
    NOTE_FONT = 11,
};

enum {
    CIRCLE_PIECES = 180,
    MOST_MARKED_SEEDS = 500, // with more, marks on their hits would hide the lines
    LEFT_OUT = -1,
    BAND_WITHOUT_PT = 1,
};

// In GeV. They are fixed, so that pictures can be compared.
static const double band_floors[PT_BANDS] = {0, 1, 2, 3, 5, 10};

struct drawing {
    FILE *file;
    const struct view *view;
    const struct event_picture *picture;
    struct outline *outlines;
    int *bands; // of each seed, or LEFT_OUT
    size_t band_counts[PT_BANDS];
    struct drawn_counts counts;
    struct extent extent;
};

struct projection {
    const char *name;
    struct panel panel;
    struct panel_point (*project)(struct vector point);
};

static int band_of(const struct drawing *drawing, const struct shown_seed *seed)
{
    if (seed->pt < drawing->picture->min_pt || !range_holds(drawing->picture->eta, seed->eta))
        return LEFT_OUT;
    bool is_seen = false;
    for (size_t i = 0; i < seed->count; i++)
        is_seen |= view_holds(drawing->view, drawing->picture->seeds->points[seed->first + i]);
    // The direction of a point on the beam line means nothing, so the track's stands in for it.
    struct view unturned = *drawing->view, sector = {.r = WHOLE_RANGE, .z = WHOLE_RANGE, .phi = unturned.phi};
    unturned.phi = WHOLE_RANGE;
    is_seen |= seed->has_origin && view_holds(&unturned, seed->origin) &&
               view_holds(&sector, drawing->picture->seeds->points[seed->first]);
    int band = isnan(seed->pt) ? BAND_WITHOUT_PT : PT_BANDS - 1;
    while (band > 0 && seed->pt < band_floors[band] * MEV_PER_GEV)
        band--;
    return is_seen ? band : LEFT_OUT;
}

static void choose(struct drawing *drawing)
{
    const struct shown_seeds *seeds = drawing->picture->seeds;
    const struct shown_hits *hits = drawing->picture->hits;
    drawing->extent = layers_extent(drawing->picture->geometry, drawing->outlines);
    if (drawing->picture->vertices)
        drawing->counts.vertices = vertices_count_seen(drawing->view, *drawing->picture->vertices);
    for (size_t i = 0; hits && i < hits->count; i++) {
        extent_include(&drawing->extent, hits->points[i]);
        drawing->counts.hits += view_holds(drawing->view, hits->points[i]);
    }
    for (size_t i = 0; seeds && i < seeds->count; i++) {
        const struct shown_seed *seed = &seeds->items[i];
        drawing->bands[i] = band_of(drawing, seed);
        if (drawing->bands[i] == LEFT_OUT)
            continue;
        drawing->band_counts[drawing->bands[i]]++;
        drawing->counts.seeds++;
        for (size_t hit = 0; hit < seed->count; hit++)
            extent_include(&drawing->extent, seeds->points[seed->first + hit]);
    }
}

static void draw_circle(const struct panel *panel, struct pen *pen, double radius)
{
    struct svg_point last = panel_pixel(panel, (struct panel_point){radius, 0});
    for (int i = 1; i <= CIRCLE_PIECES; i++) {
        double angle = 2 * M_PI * i / CIRCLE_PIECES;
        struct svg_point next = panel_pixel(panel, (struct panel_point){radius * cos(angle), radius * sin(angle)});
        panel_line(panel, pen, last, next);
        last = next;
    }
}

static void draw_layers(const struct drawing *drawing, const struct panel *xy, const struct panel *rz)
{
    struct pen pen = {drawing->file, drawing->view->theme->faint, 4, 1, .steps = 4};
    svg_group_begin(drawing->file, "layers", NULL);
    for (size_t layer = 0; layer < drawing->picture->geometry->n_layers; layer++) {
        const struct outline *outline = &drawing->outlines[layer];
        if (outline_is_blank(&drawing->outlines[layer]))
            continue;
        outline_draw(outline, rz, &pen);
        if (outline->type == GBTS__LAYER__TYPE__BARREL)
            draw_circle(xy, &pen, range_middle(outline->across));
    }
    pen_lift(&pen);
    svg_group_end(drawing->file);
}

static void begin_group(const struct drawing *drawing, const char *what, const struct projection *projection)
{
    char id[32];
    snprintf(id, sizeof id, "%s-%s", what, projection->name);
    svg_group_begin(drawing->file, id, NULL);
}

// How crowded the picture is, from 0 for few items to 1 for many.
static double density_of(size_t count, double few, double many)
{
    return fmin(fmax(log((double)count / few) / log(many / few), 0), 1);
}

static bool draw_hits(const struct drawing *drawing, const struct projection *projection)
{
    const struct shown_hits *hits = drawing->picture->hits;
    struct dots dots;
    if (!dots_create(&dots, &projection->panel))
        return false;
    for (size_t i = 0; i < hits->count; i++)
        if (view_holds(drawing->view, hits->points[i]))
            dots_add(&dots, projection->project(hits->points[i]));
    const struct theme *theme = drawing->view->theme;
    struct pen pen = {drawing->file, drawing->picture->seeds ? theme->hits : theme->links,
                      3 - 2 * density_of(dots.count, 300, 20000), 1, .steps = 1};
    begin_group(drawing, "hits", projection);
    dots_draw(&dots, &pen);
    svg_group_end(drawing->file);
    dots_free(&dots);
    return true;
}

enum seed_part {
    FROM_BEAM,
    BETWEEN_HITS,
    ON_HITS,
};

static void draw_seed(const struct projection *projection, struct pen *pen, const struct shown_seed *seed,
                      const struct vector *points, enum seed_part part)
{
    const struct panel *panel = &projection->panel;
    struct svg_point last = panel_pixel(panel, projection->project(points[0]));
    if (part == FROM_BEAM && seed->has_origin)
        panel_line(panel, pen, panel_pixel(panel, projection->project(seed->origin)), last);
    for (size_t i = part == BETWEEN_HITS; part != FROM_BEAM && i < seed->count; i++) {
        struct svg_point next = panel_pixel(panel, projection->project(points[i]));
        panel_line(panel, pen, part == ON_HITS ? next : last, next);
        last = next;
    }
}

// The rare tracks of high pT lie on top, and are drawn the boldest.
static void draw_seeds(const struct drawing *drawing, const struct projection *projection, enum seed_part part)
{
    static const char *const names[] = {"origins", "seeds", "marks"};
    const struct shown_seeds *seeds = drawing->picture->seeds;
    double density = density_of(drawing->counts.seeds, 50, 2000);
    begin_group(drawing, names[part], projection);
    for (int band = 0; band < PT_BANDS; band++) {
        double width = (1.1 + 0.2 * band) * (1 - density * (0.68 - 0.08 * band)),
               opacity = band < 2 ? 1 - 0.2 * density : 1;
        struct pen pen = {drawing->file, drawing->view->theme->pt[band], width, opacity, .steps = 2};
        pen.width = part == ON_HITS ? 2 + 1.5 * width : part == FROM_BEAM ? 0.7 * width : width;
        pen.opacity *= part == FROM_BEAM ? 0.45 : 1;
        for (size_t i = 0; i < seeds->count; i++)
            if (drawing->bands[i] == band)
                draw_seed(projection, &pen, &seeds->items[i], seeds->points + seeds->items[i].first, part);
        pen_lift(&pen);
    }
    svg_group_end(drawing->file);
}

static void draw_legend(const struct drawing *drawing)
{
    const struct theme *theme = drawing->view->theme;
    struct svg_point at = {VIEW_LEFT, LEGEND_TOP};
    if (drawing->picture->hits) {
        view_draw_key(
            (struct pen){drawing->file, drawing->picture->seeds ? theme->hits : theme->links, 4, 1, .steps = 4}, at, 0,
            drawing->picture->hits->kind);
        at.x += LEGEND_STEP;
    }
    if (!drawing->picture->seeds || drawing->counts.seeds == 0)
        return;
    if (drawing->picture->seeds->has_parameters)
        svg_text(drawing->file, (struct svg_point){RZ_LEFT + RZ_WIDTH, VIEW_TOP + SQUARE + 36},
                 (struct svg_font){NOTE_FONT, SVG_END, false}, "pale: from the fit's d0, z0 to the first hit");
    if (drawing->picture->geometry->field == 0) {
        view_draw_key((struct pen){drawing->file, theme->pt[BAND_WITHOUT_PT], 3, 1, .steps = 4}, at, 18,
                      "seeds, which have no pT without a field");
        return;
    }
    svg_text(drawing->file, at, (struct svg_font){VIEW_FONT, SVG_START, false}, "seeds by pT in GeV:");
    for (int band = 0; band < PT_BANDS; band++) {
        char text[64];
        size_t count = drawing->band_counts[band];
        double low = fmax(band_floors[band], drawing->picture->min_pt / MEV_PER_GEV);
        if (low == 0)
            snprintf(text, sizeof text, "under %g (%zu)", band_floors[1], count);
        else if (band + 1 == PT_BANDS)
            snprintf(text, sizeof text, "over %g (%zu)", low, count);
        else
            snprintf(text, sizeof text, "%g–%g (%zu)", low, band_floors[band + 1], count);
        if (count == 0)
            continue;
        at.x += LEGEND_STEP;
        view_draw_key((struct pen){drawing->file, theme->pt[band], 3, 1, .steps = 4}, at, 18, text);
    }
}

// With commas between the thousands.
static void write_grouped(FILE *text, size_t number)
{
    size_t unit = 1;
    while (number / unit >= 1000)
        unit *= 1000;
    fprintf(text, "%zu", number / unit);
    for (unit /= 1000; unit > 0; unit /= 1000)
        fprintf(text, ",%03zu", number / unit % 1000);
}

static void write_count(FILE *text, size_t drawn, size_t all, const char *what)
{
    if (ftell(text) > 0)
        fputs(" · ", text);
    if (drawn < all) {
        write_grouped(text, drawn);
        fputs(" of ", text);
    }
    write_grouped(text, all);
    fprintf(text, " %s", what);
}

static bool begin(const struct drawing *drawing)
{
    const struct event_picture *picture = drawing->picture;
    char caption[256] = "";
    FILE *text = fmemopen(caption, sizeof caption - 1, "w");
    if (!text)
        return false;
    if (picture->hits)
        write_count(text, drawing->counts.hits, picture->hits->count, picture->hits->kind);
    if (picture->seeds)
        write_count(text, drawing->counts.seeds, picture->seeds->count, "seeds");
    if (picture->vertices)
        write_count(text, drawing->counts.vertices, picture->vertices->count, "vertices");
    if (picture->min_pt > 0)
        fprintf(text, " · pT from %g GeV", picture->min_pt / MEV_PER_GEV);
    if (!isinf(picture->eta.high))
        fprintf(text, " · η from %g to %g", picture->eta.low, picture->eta.high);
    if (fclose(text) != 0)
        return false;
    view_begin(drawing->file, drawing->view, HEIGHT + (picture->vertices ? VERTEX_PLOT_HEIGHT : 0), caption);
    return true;
}

static bool draw(const struct drawing *drawing)
{
    const struct view *view = drawing->view;
    const struct projection projections[] = {
        {"xy", view_panel_xy(view, drawing->extent, (struct svg_point){VIEW_LEFT, VIEW_TOP}, SQUARE), project_xy},
        {"rz", view_panel_rz(view, drawing->extent, (struct svg_point){RZ_LEFT, VIEW_TOP}, RZ_WIDTH, SQUARE),
         project_rz}};
    if (!begin(drawing))
        return false;
    draw_layers(drawing, &projections[0].panel, &projections[1].panel);
    for (const struct projection *projection = projections; projection < projections + 2; projection++) {
        if (drawing->picture->hits && !draw_hits(drawing, projection))
            return false;
        if (!drawing->picture->seeds)
            continue;
        draw_seeds(drawing, projection, FROM_BEAM);
        draw_seeds(drawing, projection, BETWEEN_HITS);
        if (drawing->counts.seeds <= MOST_MARKED_SEEDS)
            draw_seeds(drawing, projection, ON_HITS);
    }
    panel_draw_axes(drawing->file, &projections[0].panel, "x (mm)", "y (mm)", view->theme->frame);
    panel_draw_axes(drawing->file, &projections[1].panel, "z (mm)", "r (mm)", view->theme->frame);
    draw_legend(drawing);
    if (drawing->picture->vertices) {
        vertices_draw_marks(drawing->file, view, &projections[1].panel, *drawing->picture->vertices);
        vertices_draw_plot(drawing->file, view, (struct svg_point){VIEW_LEFT, HEIGHT + VERTEX_GAP},
                           RZ_LEFT + RZ_WIDTH - VIEW_LEFT, *drawing->picture->vertices);
    }
    svg_end(drawing->file);
    return true;
}

bool event_picture_write(FILE *file, const struct view *view, const struct event_picture *picture,
                         struct drawn_counts *drawn)
{
    struct drawing drawing = {file, view, picture, geometry_outlines(picture->geometry),
                              .bands = calloc(picture->seeds ? picture->seeds->count + 1 : 1, sizeof(int))};
    bool ok = drawing.outlines && drawing.bands;
    if (ok)
        choose(&drawing);
    ok = ok && draw(&drawing);
    *drawn = drawing.counts;
    free(drawing.outlines);
    free(drawing.bands);
    return ok;
}
