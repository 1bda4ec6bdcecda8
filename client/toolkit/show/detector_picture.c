#include "client/toolkit/show/detector_picture.h"

#include <stdlib.h>

#include "client/toolkit/show/layers.h"

// In pixels.
enum {
    HEIGHT = 960,
    RZ_WIDTH = 1184,
    RZ_HEIGHT = 420,
    LEGEND_TOP = VIEW_TOP + RZ_HEIGHT + 36,
    LEGEND_STEP = 105,
    LOWER_TOP = 566,
    SQUARE = 340,
    MATRIX_LEFT = 484,
    LIST_LEFT = 846,
    LIST_WIDTH = 416,
    LIST_HEIGHT = 380,
    NUMBER_FONT = 11,
    ARROW = 8,
};

enum {
    ARC_PIECES = 8,
    LIST_ROWS = 34,
    LIST_COLUMNS = 3,
    MOST_ARROWS = 150,
    MOST_NUMBERED = 300, // more layers' numbers would hide the layers
};

#define ARC_BULGE 0.07 // a share of a link's length: links along one line must not hide each other

struct drawing {
    FILE *file;
    const struct view *view;
    const Gbts__Geometry *geometry;
    size_t chosen;
    bool all_modules;
    struct outline *outlines;
    struct layer_link *links;
    size_t link_count;
    struct panel rz, xy, matrix;
};

static unsigned type_of(const struct drawing *drawing, size_t layer)
{
    return (unsigned)drawing->geometry->layers[layer]->type % LAYER_TYPES;
}

static const char *layer_colour(const struct drawing *drawing, size_t layer)
{
    if (layer == drawing->chosen)
        return drawing->view->theme->chosen;
    return drawing->view->theme->layers[type_of(drawing, layer)];
}

static bool is_chosen(const struct drawing *drawing, const struct layer_link *link)
{
    return link->inner == drawing->chosen || link->outer == drawing->chosen;
}

static void draw_arrowhead(const struct panel *panel, struct pen *pen, struct svg_point from, struct svg_point tip)
{
    double back = atan2(from.y - tip.y, from.x - tip.x);
    for (int side = -1; side <= 1; side += 2)
        panel_line(
            panel, pen, tip,
            (struct svg_point){tip.x + ARROW * cos(back + 0.35 * side), tip.y + ARROW * sin(back + 0.35 * side)});
}

static void draw_arc(const struct panel *panel, struct pen *pen, const struct layer_link *link, bool has_arrowhead)
{
    struct svg_point from = panel_pixel(panel, link->ends[0]), to = panel_pixel(panel, link->ends[1]), last = from;
    struct svg_point span = {to.x - from.x, to.y - from.y};
    for (int i = 1; i <= ARC_PIECES; i++) {
        double share = (double)i / ARC_PIECES, bulge = copysign(4 * ARC_BULGE * share * (1 - share), span.x + 0.5);
        struct svg_point next = {from.x + share * span.x + bulge * span.y, from.y + share * span.y - bulge * span.x};
        panel_line(panel, pen, last, next);
        if (i == ARC_PIECES && has_arrowhead)
            draw_arrowhead(panel, pen, last, next);
        last = next;
    }
}

static void draw_links(const struct drawing *drawing)
{
    const struct theme *theme = drawing->view->theme;
    double strength = fmin(1, 9 / sqrt((double)drawing->link_count + 1));
    struct pen others = {drawing->file, theme->links, 0.4 + 0.6 * strength,
                         (drawing->chosen == NO_LAYER ? 0.75 : 0.35) * sqrt(strength), .steps = 4};
    struct pen chosen = {drawing->file, theme->chosen, 1.4, 1, .steps = 4};
    svg_group_begin(drawing->file, "links", NULL);
    for (int pass = 0; pass < 2; pass++) {
        struct pen *pen = pass ? &chosen : &others;
        for (const struct layer_link *link = drawing->links; link < drawing->links + drawing->link_count; link++)
            if (is_chosen(drawing, link) == pass && !outline_is_blank(&drawing->outlines[link->inner]) &&
                !outline_is_blank(&drawing->outlines[link->outer]))
                draw_arc(&drawing->rz, pen, link, pass || drawing->link_count <= MOST_ARROWS);
        pen_lift(pen);
    }
    svg_group_end(drawing->file);
}

struct numbers {
    size_t count;
    struct svg_point places[MOST_NUMBERED];
};

static bool has_room(const struct numbers *numbers, struct svg_point at)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (fabs(numbers->places[i].x - at.x) < 1.45 * NUMBER_FONT && fabs(numbers->places[i].y - at.y) < NUMBER_FONT)
            return false;
    return true;
}

// Near a barrel's middle or above any other layer's top, and a line higher if another number is in the way.
static void draw_number(const struct drawing *drawing, size_t layer, struct numbers *numbers)
{
    const struct outline *outline = &drawing->outlines[layer];
    struct svg_point low = panel_pixel(&drawing->rz, outline_point(outline, outline->along.low));
    struct svg_point high = panel_pixel(&drawing->rz, outline_point(outline, outline->along.high));
    struct svg_point at = high.y < low.y ? high : low;
    if (outline->type == GBTS__LAYER__TYPE__BARREL)
        at.x = fmax(low.x, (fmax(low.x, drawing->rz.x.from) + fmin(high.x, drawing->rz.x.to)) / 2 - 2.5 * NUMBER_FONT);
    at.y -= 5;
    if (!has_room(numbers, at))
        at.y -= NUMBER_FONT + 0.5;
    if (!has_room(numbers, at) || !panel_holds(&drawing->rz, at))
        return;
    char text[24];
    snprintf(text, sizeof text, "%zu", layer);
    svg_text(drawing->file, at, (struct svg_font){NUMBER_FONT, SVG_MIDDLE, false}, text);
    numbers->places[numbers->count++] = at;
}

static void draw_layers(const struct drawing *drawing)
{
    struct numbers numbers = {0};
    svg_group_begin(drawing->file, "layers", NULL);
    for (size_t layer = 0; layer < drawing->geometry->n_layers; layer++) {
        if (outline_is_blank(&drawing->outlines[layer]))
            continue;
        struct pen pen = {drawing->file, layer_colour(drawing, layer), 3.5, 1, .steps = 4};
        svg_group_begin(drawing->file, NULL, drawing->geometry->layers[layer]->name);
        outline_draw(&drawing->outlines[layer], &drawing->rz, &pen);
        pen_lift(&pen);
        if (drawing->geometry->n_layers <= MOST_NUMBERED)
            draw_number(drawing, layer, &numbers);
        svg_group_end(drawing->file);
    }
    svg_group_end(drawing->file);
}

// The modules of a ring fall on one line in r-z: dots drop the repeats.
static void add_edge(struct dots *dots, struct panel_point from, struct panel_point to)
{
    struct svg_point a = panel_pixel(dots->panel, from), b = panel_pixel(dots->panel, to);
    int steps = (int)fmin(ceil(hypot(b.x - a.x, b.y - a.y)) + 1, VIEW_WIDTH);
    for (int i = 0; i <= steps; i++)
        dots_add(dots,
                 (struct panel_point){from.x + (to.x - from.x) * i / steps, from.y + (to.y - from.y) * i / steps});
}

static bool draw_other_modules(const struct drawing *drawing)
{
    const Gbts__ModuleTable *table = drawing->geometry->modules;
    struct dots dots;
    bool ok = dots_create(&dots, &drawing->rz);
    for (size_t module = 0; ok && module < table->n_id; module++) {
        if (table->layer[module] >= 0)
            continue;
        struct plane plane = module_plane(drawing->geometry, module);
        struct outline outline = outline_facing(&plane);
        outline_include(&outline, &plane);
        add_edge(&dots, outline_point(&outline, outline.along.low), outline_point(&outline, outline.along.high));
    }
    if (ok)
        dots_draw(&dots, &(struct pen){drawing->file, drawing->view->theme->hits, 1.5, 1, .steps = 1});
    dots_free(&dots);
    return ok;
}

// Seen from its end, a module is as long as its diagonal.
static void draw_barrel_modules(const struct drawing *drawing, bool of_seeding_layers)
{
    const struct theme *theme = drawing->view->theme;
    struct pen pen = {drawing->file, of_seeding_layers ? theme->layers[0] : theme->hits, 1.2, 1, .steps = 4};
    for (size_t module = 0; module < drawing->geometry->modules->n_id; module++) {
        struct plane plane = module_plane(drawing->geometry, module);
        if ((drawing->geometry->modules->layer[module] >= 0) != of_seeding_layers ||
            outline_facing(&plane).type != GBTS__LAYER__TYPE__BARREL || !view_holds(drawing->view, plane.centre))
            continue;
        panel_line(&drawing->xy, &pen, panel_pixel(&drawing->xy, project_xy(plane_corner(&plane, 0))),
                   panel_pixel(&drawing->xy, project_xy(plane_corner(&plane, 2))));
    }
    pen_lift(&pen);
}

static void draw_matrix(const struct drawing *drawing)
{
    const struct panel *matrix = &drawing->matrix;
    double cell = SQUARE / (matrix->x.max - matrix->x.min);
    svg_group_begin(drawing->file, "matrix", NULL);
    for (int pass = 0; pass < 2; pass++) {
        const char *colour = pass ? drawing->view->theme->chosen : drawing->view->theme->links;
        struct pen pen = {drawing->file, colour, fmin(fmax(0.85 * cell, 1), 12), 1, .steps = 4};
        for (const struct layer_link *link = drawing->links; link < drawing->links + drawing->link_count; link++) {
            struct svg_point at = panel_pixel(matrix, (struct panel_point){link->inner, link->outer});
            if (is_chosen(drawing, link) == pass)
                pen_line(&pen, at, at);
        }
        pen_lift(&pen);
    }
    svg_group_end(drawing->file);
    panel_draw_axes(drawing->file, matrix, "a link's inner layer", "its outer layer", drawing->view->theme->frame);
}

static void draw_names(const struct drawing *drawing)
{
    size_t count = drawing->geometry->n_layers, capacity = (size_t)LIST_ROWS * LIST_COLUMNS;
    bool is_short = count <= LIST_ROWS + LIST_ROWS / 3;
    size_t rows = is_short ? 2 * LIST_ROWS / 3 + 1 : LIST_ROWS, columns = (count + rows - 1) / rows;
    double font = is_short ? VIEW_FONT : 10;
    double width = LIST_WIDTH / fmin(fmax((double)columns, 1), LIST_COLUMNS);
    for (size_t layer = 0; layer < count && layer < capacity; layer++) {
        size_t column = layer / rows, row = layer % rows;
        struct svg_point at = {LIST_LEFT + width * (double)column + 2 * font,
                               LOWER_TOP + font * 0.8 + LIST_HEIGHT * (double)row / (double)rows};
        char text[48];
        bool is_cut = count > capacity && layer + 1 == capacity;
        snprintf(text, sizeof text, is_cut ? "and %zu more" : "%zu", is_cut ? count - layer : layer);
        svg_text(drawing->file, at, (struct svg_font){font, is_cut ? SVG_START : SVG_END, false}, text);
        if (is_cut)
            return;
        svg_circle(drawing->file, (struct svg_point){at.x + 0.6 * font, at.y - font / 3}, font / 4, "none",
                   layer_colour(drawing, layer));
        svg_short_text(drawing->file, (struct svg_point){at.x + 1.2 * font, at.y},
                       (struct svg_font){font, SVG_START, false}, drawing->geometry->layers[layer]->name,
                       (size_t)((width - 3.2 * font) / (0.56 * font)));
    }
}

static void draw_legend(const struct drawing *drawing)
{
    static const char *const types[LAYER_TYPES] = {"barrel", "end cap", "inclined"};
    const struct theme *theme = drawing->view->theme;
    bool has_type[LAYER_TYPES] = {false};
    for (size_t layer = 0; layer < drawing->geometry->n_layers; layer++)
        has_type[type_of(drawing, layer)] = true;
    struct svg_point at = {VIEW_LEFT, LEGEND_TOP};
    for (int type = 0; type < LAYER_TYPES; type++) {
        if (!has_type[type])
            continue;
        view_draw_key((struct pen){drawing->file, theme->layers[type], 3.5, 1, .steps = 4}, at, 18, types[type]);
        at.x += LEGEND_STEP;
    }
    view_draw_key((struct pen){drawing->file, theme->links, 1, 1, .steps = 4}, at, 18, "link");
    if (drawing->all_modules)
        view_draw_key((struct pen){drawing->file, theme->hits, 1.5, 1, .steps = 4},
                      (struct svg_point){LIST_LEFT, LEGEND_TOP}, 18, "not used for seeds");
    if (drawing->chosen == NO_LAYER)
        return;
    char text[64];
    snprintf(text, sizeof text, "layer %zu and its links", drawing->chosen);
    view_draw_key((struct pen){drawing->file, theme->chosen, 2, 1, .steps = 4},
                  (struct svg_point){LIST_LEFT + 190, LEGEND_TOP}, 18, text);
}

static void place_panels(struct drawing *drawing)
{
    const Gbts__Geometry *geometry = drawing->geometry;
    struct extent extent = layers_extent(geometry, drawing->outlines);
    for (size_t module = 0; drawing->all_modules && module < geometry->modules->n_id; module++) {
        struct plane plane = module_plane(geometry, module);
        for (int corner = 0; corner < 4; corner++)
            extent_include(&extent, plane_corner(&plane, corner));
    }
    drawing->xy = view_panel_xy(drawing->view, extent, (struct svg_point){VIEW_LEFT, LOWER_TOP}, SQUARE);
    extent.r.high *= 1.05; // for the numbers
    drawing->rz = view_panel_rz(drawing->view, extent, (struct svg_point){VIEW_LEFT, VIEW_TOP}, RZ_WIDTH, RZ_HEIGHT);
    double margin = fmax(0.7, 0.02 * (double)geometry->n_layers), end = (double)geometry->n_layers - 1 + margin;
    drawing->matrix = panel_make((struct svg_point){MATRIX_LEFT, LOWER_TOP}, SQUARE, SQUARE,
                                 (struct panel_point){-margin, -margin}, (struct panel_point){end, end});
    drawing->matrix.x.step = drawing->matrix.y.step = ceil(drawing->matrix.x.step);
}

static bool draw(const struct drawing *drawing)
{
    const Gbts__Geometry *geometry = drawing->geometry;
    char caption[200];
    snprintf(caption, sizeof caption, "%zu modules · %zu seeding layers · %zu links, of %zu pairs of η bins · %g T",
             geometry->modules->n_id, geometry->n_layers, drawing->link_count, geometry->n_link_inner, geometry->field);
    view_begin(drawing->file, drawing->view, HEIGHT, caption);
    if (drawing->all_modules && !draw_other_modules(drawing))
        return false;
    draw_links(drawing);
    draw_layers(drawing);
    panel_draw_axes(drawing->file, &drawing->rz, "z (mm)", "r (mm)", drawing->view->theme->frame);
    draw_legend(drawing);
    if (drawing->all_modules)
        draw_barrel_modules(drawing, false);
    draw_barrel_modules(drawing, true);
    panel_draw_axes(drawing->file, &drawing->xy, "x (mm), barrel modules", "y (mm)", drawing->view->theme->frame);
    draw_matrix(drawing);
    draw_names(drawing);
    svg_end(drawing->file);
    return true;
}

bool detector_picture_write(FILE *file, const struct view *view, const struct detector_picture *picture,
                            size_t *link_count)
{
    struct drawing drawing = {file,
                              view,
                              picture->geometry,
                              picture->chosen,
                              picture->all_modules,
                              .outlines = geometry_outlines(picture->geometry)};
    bool ok = drawing.outlines && layer_links(drawing.geometry, drawing.outlines, &drawing.links, &drawing.link_count);
    if (ok)
        place_panels(&drawing);
    ok = ok && draw(&drawing);
    *link_count = drawing.link_count;
    free(drawing.outlines);
    free(drawing.links);
    return ok;
}
