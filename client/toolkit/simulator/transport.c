// A particle's way through the field and the beam pipe, from one module to the next, scattered by each.
#include "client/toolkit/detector/field.h"
#include "client/toolkit/simulator/defects.h"
#include "client/toolkit/simulator/run.h"

// Radiation lengths of a module outside the seeding layers.
#define OTHER_MATERIAL 0.02
// The chance of hitting a nucleus, per radiation length. It is above silicon's, and so stands in for decays too.
#define INTERACTIONS_PER_X0 0.9
// A grazing track leaves through the module's edge: its path is at most this many thicknesses.
#define MAX_PATH_FACTOR 20.0
// mm. A crossing nearer than this is the one that the particle has just made.
#define MIN_FLIGHT 1e-3
// rad. A step turns by no more than this, so that it cannot cross a module and come back.
#define MAX_STEP_TURN 0.1

struct state {
    struct vector position, direction;
    double turning;            // rad of phi per mm of path, in the field at the origin
    const Gbts__FieldMap *map; // or NULL, in a uniform field
    double bending;            // rad per mm and tesla, with the charge's sign
};

#define NOTHING SIZE_MAX
#define BEAM_PIPE (SIZE_MAX - 1)

struct crossing {
    size_t module; // or one of the two above
    double path;
    struct state state;
};

// The change of direction for each mm.
static struct vector force(const struct state *state, struct vector position, struct vector direction)
{
    return vector_scale(vector_cross(direction, field_of_map(state->map, position)), state->bending);
}

// One step of Runge, Kutta and Nystrom.
static struct state integrate(struct state state, double path)
{
    const struct vector heading = state.direction, ahead = vector_step(state.position, path, heading);
    const struct vector first = force(&state, state.position, heading);
    const struct vector middle = vector_step(vector_step(state.position, path / 2, heading), path * path / 8, first);
    const struct vector second = force(&state, middle, vector_step(heading, path / 2, first));
    const struct vector third = force(&state, middle, vector_step(heading, path / 2, second));
    const struct vector fourth =
        force(&state, vector_step(ahead, path * path / 2, third), vector_step(heading, path, third));
    const struct vector inner = vector_step(second, 1, third);
    state.position = vector_step(ahead, path * path / 6, vector_step(first, 1, inner));
    state.direction = vector_step(heading, path / 6, vector_step(vector_step(first, 1, fourth), 2, inner));
    return state;
}

static struct state advance(struct state from, double path)
{
    if (from.map)
        return integrate(from, path);
    double half_turn = from.turning * path / 2, sine = sin(half_turn), cosine = cos(half_turn);
    double chord = half_turn != 0 ? path * sine / half_turn : path;
    struct vector d = from.direction;
    struct vector middle = {d.x * cosine - d.y * sine, d.x * sine + d.y * cosine, d.z};
    from.position = (struct vector){from.position.x + chord * middle.x, from.position.y + chord * middle.y,
                                    from.position.z + path * d.z};
    from.direction = (struct vector){middle.x * cosine - middle.y * sine, middle.x * sine + middle.y * cosine, d.z};
    return from;
}

static double height_above(const struct plane *plane, struct vector point)
{
    return vector_dot(vector_minus(point, plane->centre), plane->normal);
}

static bool lies_within(const struct plane *plane, struct vector point, double margin)
{
    for (int i = 0; i < 2; i++) {
        double local = vector_dot(vector_minus(point, plane->centre), plane->axis[i]);
        if (!(local >= plane->low[i] - margin && local <= plane->high[i] + margin))
            return false;
    }
    return true;
}

static bool cross_plane(const struct plane *plane, struct state from, struct vector to, double step,
                        struct crossing *crossing)
{
    double before = height_above(plane, from.position), after = height_above(plane, to);
    if ((before > 0) == (after > 0))
        return false;
    double share = before / (before - after);
    if (!lies_within(plane, vector_step(from.position, share, vector_minus(to, from.position)), step / 4))
        return false;
    // Newton's method takes the chord's crossing to the helix's.
    crossing->path = share * step;
    for (int i = 0; i < 3; i++) {
        struct state at = advance(from, crossing->path);
        crossing->path -= height_above(plane, at.position) / vector_dot(at.direction, plane->normal);
    }
    crossing->state = advance(from, crossing->path);
    return crossing->path >= 0 && crossing->path <= step + MIN_FLIGHT &&
           lies_within(plane, crossing->state.position, 0);
}

// Cuts the step short where it leaves the pipe.
static void cross_pipe(const Gbts__BeamPipe *pipe, struct state from, struct crossing *step)
{
    if (!pipe || vector_radius(from.position) >= pipe->radius || vector_radius(step->state.position) < pipe->radius)
        return;
    for (double inside = 0; step->path - inside > MIN_FLIGHT;) {
        double middle = (inside + step->path) / 2;
        const struct state at = advance(from, middle);
        if (vector_radius(at.position) < pipe->radius)
            inside = middle;
        else
            *step = (struct crossing){.path = middle, .state = at};
    }
    step->module = BEAM_PIPE;
}

// Moves the particle by one step, or to the first thing on the way.
static struct crossing take_step(const struct run *run, const struct module_grid *grid, struct state from)
{
    // The grid holds the modules where the geometry has them, so a displacement uses up some of its reach.
    double reach = grid->reach - defect_max_displacement(run->settings);
    double step = fmin(2 * reach, MAX_STEP_TURN / fabs(from.turning));
    struct crossing first = {NOTHING, step, advance(from, step)}, next;
    struct vector to = first.state.position;
    size_t count;
    const uint32_t *near = module_grid_near(grid, vector_scale(vector_step(from.position, 1, to), 0.5), &count);
    for (size_t i = 0; i < count; i++) {
        next.module = near[i];
        if (cross_plane(&run->planes[near[i]], from, to, step, &next) &&
            (first.module == NOTHING || next.path < first.path))
            first = next;
    }
    cross_pipe(run->simulator->geometry->beam_pipe, from, &first);
    return first;
}

// A particle that curls back towards the beam is given up, like one that has left.
static bool has_left(const struct module_grid *grid, struct state state, double path)
{
    struct vector at = state.position, heading = state.direction;
    bool outward = at.x * heading.x + at.y * heading.y >= 0;
    return (outward && vector_radius(at) > grid->max_r + grid->reach) ||
           (at.z > grid->extent[2].high && heading.z >= 0) || (at.z < grid->extent[2].low && heading.z <= 0) ||
           !(fabs(state.turning) * path <= M_PI);
}

// Highland's formula gives the angle in each of two planes through the direction.
static struct vector scatter(struct run *run, struct vector direction, double momentum, double material)
{
    if (material <= 0 || run->settings->scattering == 0)
        return direction;
    double beta = momentum / hypot(momentum, PION_MASS);
    double sigma = run->settings->scattering * 13.6 / (beta * momentum) * sqrt(material) * (1 + 0.038 * log(material));
    double phi = atan2(direction.y, direction.x);
    struct vector sideways = {-sin(phi), cos(phi), 0}, upward = vector_cross(direction, sideways);
    direction = vector_step(direction, sigma * random_normal(&run->random), sideways);
    direction = vector_step(direction, sigma * random_normal(&run->random), upward);
    return vector_scale(direction, 1 / vector_length(direction));
}

static double material_crossed(const struct run *run, const struct crossing *crossing)
{
    const Gbts__Geometry *geometry = run->simulator->geometry;
    if (crossing->module == BEAM_PIPE) {
        const struct vector at = crossing->state.position, outward = {at.x, at.y, 0};
        double cosine = vector_dot(crossing->state.direction, outward) / vector_radius(at);
        return fmin(geometry->beam_pipe->material / fabs(cosine), 1);
    }
    int32_t layer = geometry->modules->layer[crossing->module];
    double cosine = fabs(vector_dot(crossing->state.direction, run->planes[crossing->module].normal));
    return (layer < 0 ? OTHER_MATERIAL : geometry->layers[layer]->material) * fmin(1 / cosine, MAX_PATH_FACTOR);
}

// False when the particle ends there.
static bool pass_material(struct run *run, uint64_t particle, double momentum, struct crossing *crossing)
{
    struct state *state = &crossing->state;
    if (crossing->module != BEAM_PIPE)
        add_hit(run, crossing->module, particle, state->position, state->direction);
    double material = material_crossed(run, crossing);
    if (random_share(&run->random) < run->settings->interactions * INTERACTIONS_PER_X0 * material) {
        add_fragments(run, state->position, vector_scale(state->direction, momentum));
        return false;
    }
    state->direction = scatter(run, state->direction, momentum, material);
    return true;
}

void transport(struct run *run, size_t particle)
{
    const struct simulator *simulator = run->simulator;
    const struct module_grid *grid = run->settings->all_modules ? &simulator->full_grid : &simulator->seeding_grid;
    const struct truth_particle start = run->particles[particle]; // a copy: the array may move
    double momentum = vector_length(VECTOR_OF(start.momentum)), path = 0;
    struct state state = {VECTOR_OF(start.vertex), vector_scale(VECTOR_OF(start.momentum), 1 / momentum),
                          -start.charge * MEV_PER_TESLA_MM * simulator->geometry->field / momentum,
                          simulator->geometry->field_map, start.charge * MEV_PER_TESLA_MM / momentum};
    state = advance(state, MIN_FLIGHT);
    while (!has_left(grid, state, path)) {
        struct crossing crossing = take_step(run, grid, state);
        path += crossing.path;
        if (crossing.module != NOTHING && !pass_material(run, start.id, momentum, &crossing))
            return;
        state = crossing.module == NOTHING ? crossing.state : advance(crossing.state, MIN_FLIGHT);
    }
}
