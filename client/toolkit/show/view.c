#include "client/toolkit/show/view.h"

#include <string.h>

#define MARGIN 0.04        // a share of what is seen
#define EMPTY_EXTENT 100.0 // mm

enum {
    TITLE_FONT = 20,
    TITLE_CHARACTERS = 90,
    KEY_WIDTH = 22,
};

// The colours of pT stand out more as it rises, as the lines also do by their width.
const struct theme light_theme = {
    .paper = "#ffffff",
    .ink = "#1b1f24",
    .frame = "#57606a",
    .faint = "#e6e9ed",
    .hits = "#8c949e",
    .links = "#57606a",
    .chosen = "#d7191c",
    .pt = {"#93d3dc", "#4aa8dc", "#2456c4", "#9c2fb5", "#e0201c", "#1b1f24"},
    .layers = {"#0072b2", "#e08a00", "#009e73"},
};

const struct theme dark_theme = {
    .paper = "#0d1117",
    .ink = "#e6edf3",
    .frame = "#8b949e",
    .faint = "#21272f",
    .hits = "#69737f",
    .links = "#aab4bf",
    .chosen = "#ff6b6b",
    .pt = {"#4b4fb0", "#2f7fd0", "#22b8b0", "#8fd744", "#ffc933", "#ffffff"},
    .layers = {"#56b4e9", "#f0a830", "#2fd0a0"},
};

static bool holds_phi(struct range phi, double value)
{
    return isinf(phi.low) || fmod(value - phi.low + 4 * M_PI, 2 * M_PI) <= phi.high - phi.low;
}

bool view_holds(const struct view *view, struct vector point)
{
    return range_holds(view->z, point.z) && range_holds(view->r, vector_radius(point)) &&
           (isinf(view->phi.low) || holds_phi(view->phi, atan2(point.y, point.x)));
}

void extent_include(struct extent *extent, struct vector point)
{
    range_include(&extent->r, vector_radius(point));
    range_include(&extent->z, point.z);
}

static struct range radii(const struct view *view, struct extent extent)
{
    if (!isinf(view->r.high))
        return view->r;
    return (struct range){0, extent.r.high > 0 ? fmax(extent.r.high, 1) * (1 + MARGIN) : EMPTY_EXTENT};
}

struct panel view_panel_xy(const struct view *view, struct extent extent, struct svg_point corner, int size)
{
    struct range r = radii(view, extent), x = EMPTY_RANGE, y = EMPTY_RANGE;
    // A sector reaches furthest at its corners, and where it crosses an axis.
    const double angles[] = {0, M_PI / 2, M_PI, -M_PI / 2, view->phi.low, view->phi.high};
    for (size_t i = 0; i < sizeof angles / sizeof *angles; i++) {
        if (i < 4 ? !holds_phi(view->phi, angles[i]) : isinf(angles[i]))
            continue;
        range_include(&x, r.low * cos(angles[i]));
        range_include(&x, r.high * cos(angles[i]));
        range_include(&y, r.low * sin(angles[i]));
        range_include(&y, r.high * sin(angles[i]));
    }
    double half = fmax(x.high - x.low, y.high - y.low) / 2;
    return panel_make(corner, size, size, (struct panel_point){range_middle(x) - half, range_middle(y) - half},
                      (struct panel_point){range_middle(x) + half, range_middle(y) + half});
}

struct panel view_panel_rz(const struct view *view, struct extent extent, struct svg_point corner, int width,
                           int height)
{
    struct range r = radii(view, extent), z = view->z;
    if (isinf(z.high)) {
        z = extent.z.low <= extent.z.high ? extent.z : (struct range){-EMPTY_EXTENT, EMPTY_EXTENT};
        double margin = MARGIN * fmax(fmax(fabs(z.low), fabs(z.high)), 1);
        z = (struct range){z.low - margin, z.high + margin};
    }
    return panel_make(corner, width, height, (struct panel_point){z.low, r.low}, (struct panel_point){z.high, r.high});
}

static void add_range(char *text, size_t size, const char *name, struct range range, const char *unit)
{
    size_t length = strlen(text);
    if (!isinf(range.high))
        snprintf(text + length, size - length, " · %s from %.4g to %.4g %s", name, range.low, range.high, unit);
}

void view_begin(FILE *file, const struct view *view, int height, const char *caption)
{
    char text[512];
    snprintf(text, sizeof text, "%s", caption);
    add_range(text, sizeof text, "r", view->r, "mm");
    add_range(text, sizeof text, "z", view->z, "mm");
    add_range(text, sizeof text, "φ", view->phi, "rad");
    svg_begin_on(file, VIEW_WIDTH, height, view->title, view->theme->paper, view->theme->ink);
    svg_short_text(file, (struct svg_point){VIEW_LEFT, 36}, (struct svg_font){TITLE_FONT, SVG_START, false},
                   view->title, TITLE_CHARACTERS);
    svg_text(file, (struct svg_point){VIEW_LEFT, 60}, (struct svg_font){VIEW_FONT, SVG_START, false}, text);
}

void view_draw_key(struct pen pen, struct svg_point at, double length, const char *text)
{
    double middle = at.x + KEY_WIDTH / 2.0, y = at.y - VIEW_FONT / 3.0;
    pen_line(&pen, (struct svg_point){middle - length / 2, y}, (struct svg_point){middle + length / 2, y});
    pen_lift(&pen);
    svg_text(pen.file, (struct svg_point){at.x + KEY_WIDTH + 6, at.y}, (struct svg_font){VIEW_FONT, SVG_START, false},
             text);
}
