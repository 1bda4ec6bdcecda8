#include "client/toolkit/show/vertex_picture.h"

#include <inttypes.h>
#include <math.h>

#include "client/toolkit/files/truth_data.h"

#define MARGIN 0.06      // of an axis
#define LEAST_MARGIN 1.0 // mm
#define FARTHEST_Z 1e5   // mm: the axis ends here, whatever a file says
#define LEAST_TOP 1.0    // GeV

// In pixels.
enum {
    LABELS_HEIGHT = 60,
    MARK_RADIUS = 3,
    NOTE_FONT = 11,
};

static double hardness(const struct vertex_row *vertex)
{
    return sqrt(vertex->sum_pt2) / MEV_PER_GEV;
}

static const char *colour_of(const struct view *view, size_t place)
{
    return place == 0 ? view->theme->chosen : view->theme->ink;
}

size_t vertices_count_seen(const struct view *view, struct event_vertices vertices)
{
    size_t count = 0;
    for (size_t i = 0; i < vertices.count; i++)
        count += range_holds(view->z, vertices.rows[i].z);
    return count;
}

// Here and below the hardest comes last, so that it lies on top.
void vertices_draw_marks(FILE *file, const struct view *view, const struct panel *rz, struct event_vertices vertices)
{
    svg_group_begin(file, "vertices-rz", NULL);
    for (size_t i = vertices.count; i-- > 0;) {
        struct svg_point at = panel_pixel(rz, (struct panel_point){vertices.rows[i].z, 0});
        if (panel_holds(rz, at))
            svg_circle(file, at, i == 0 ? MARK_RADIUS + 1 : MARK_RADIUS - 1, "none", colour_of(view, i));
    }
    svg_group_end(file);
}

static struct panel plot_panel(const struct view *view, struct svg_point corner, int width,
                               struct event_vertices vertices)
{
    struct range z = {vertices.count ? FARTHEST_Z : 0, vertices.count ? -FARTHEST_Z : 0};
    double top = LEAST_TOP;
    for (size_t i = 0; i < vertices.count; i++) {
        double at = fmin(fmax(vertices.rows[i].z, -FARTHEST_Z), FARTHEST_Z);
        z = (struct range){fmin(z.low, at), fmax(z.high, at)};
        top = range_holds(view->z, at) ? fmax(top, hardness(&vertices.rows[i])) : top;
    }
    double margin = fmax(MARGIN * (z.high - z.low), LEAST_MARGIN);
    z = isinf(view->z.high) ? (struct range){z.low - margin, z.high + margin} : view->z;
    return panel_make(corner, width, VERTEX_PLOT_HEIGHT - LABELS_HEIGHT, (struct panel_point){z.low, 0},
                      (struct panel_point){z.high, top * (1 + 2 * MARGIN)});
}

void vertices_draw_plot(FILE *file, const struct view *view, struct svg_point corner, int width,
                        struct event_vertices vertices)
{
    const struct panel panel = plot_panel(view, corner, width, vertices);
    svg_group_begin(file, "vertices", NULL);
    for (size_t i = vertices.count; i-- > 0;) {
        const struct vertex_row *vertex = &vertices.rows[i];
        struct svg_point head = panel_pixel(&panel, (struct panel_point){vertex->z, hardness(vertex)});
        if (!panel_holds(&panel, head))
            continue;
        char hint[128];
        snprintf(hint, sizeof hint, "vertex %" PRIu64 ": z = %.6g ± %.2g mm", vertex->id, vertex->z, vertex->sigma_z);
        svg_group_begin(file, NULL, hint);
        svg_line(file, panel_pixel(&panel, (struct panel_point){vertex->z, 0}), head, colour_of(view, i));
        svg_circle(file, head, MARK_RADIUS, "none", colour_of(view, i));
        svg_group_end(file);
        if (i == 0)
            svg_text(file, (struct svg_point){head.x + 3 * MARK_RADIUS, head.y + MARK_RADIUS},
                     (struct svg_font){NOTE_FONT, SVG_START, false}, "hardest");
    }
    svg_group_end(file);
    panel_draw_axes(file, &panel, "z of the vertices (mm)", "√Σ pT² (GeV)", view->theme->frame);
}
