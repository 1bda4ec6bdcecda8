// How a module lies at one of its points, and how far the tracks from the beam line move within its sensor.
#include "tests/unit/engine/reference/reference.h"

double axis_along(const Gbts__Geometry *geometry, size_t module, int axis, double x, double y, double z)
{
    const float *unit = (axis ? geometry->axis_v : geometry->axis_u) + 3 * module;
    return unit[0] * x + unit[1] * y + unit[2] * z;
}

double local_of(const Gbts__Geometry *geometry, size_t module, int axis, const double *position)
{
    const float *centre = geometry->centre + 3 * module;
    return axis_along(geometry, module, axis, position[0] - centre[0], position[1] - centre[1],
                      position[2] - centre[2]);
}

void place_on_module(const struct trial *trial, size_t module, const double *local, double *position)
{
    const Gbts__Geometry *geometry = trial->geometry;
    for (size_t i = 0, at = 3 * module; i < 3; i++, at++)
        position[i] = geometry->centre[at] + local[0] * geometry->axis_u[at] + local[1] * geometry->axis_v[at];
}

double shift_of(const struct trial *trial, size_t module, int axis)
{
    return (axis ? trial->conditions->shift_v : trial->conditions->shift_u)[module];
}

struct frame frame_at(const struct trial *trial, size_t module, const double *position, struct ruling *ruling)
{
    double x = position[0] - trial->options.beam_x, y = position[1] - trial->options.beam_y, phi = atan2(y, x);
    double round[2];
    for (int axis = 0; axis < 2; axis++)
        round[axis] = fabs(axis_along(trial->geometry, module, axis, -sin(phi), cos(phi), 0));
    int axis = choose_under(ruling, round[1], round[0], 1e-6);
    double r = hypot(x, y), max_z0 = setting(trial, "max-z0");
    return (struct frame){.module = module,
                          .axis = axis,
                          .slant = round[axis] / round[!axis],
                          .r = r,
                          .phi = phi,
                          .tau = {(position[2] - max_z0) / r, (position[2] + max_z0) / r}};
}

static double facing(const struct trial *trial, const struct frame *frame, double tau)
{
    return normal_along(trial->geometry, frame->module, cos(frame->phi), sin(frame->phi), tau);
}

double straight_path(const struct trial *trial, const struct frame *frame, double tau)
{
    return design_of(trial->geometry, frame->module)->thickness *
           axis_along(trial->geometry, frame->module, frame->axis, cos(frame->phi), sin(frame->phi), tau) /
           facing(trial, frame, tau);
}

struct leeway leeway_at(const struct trial *trial, const struct frame *frame, struct ruling *ruling)
{
    const Gbts__Geometry *geometry = trial->geometry;
    double first = facing(trial, frame, frame->tau.min), last = facing(trial, frame, frame->tau.max);
    double round_x = -sin(frame->phi), round_y = cos(frame->phi);
    // The largest angle in the bending plane between a track and the line from the beam.
    double angle = max_edge_k(trial) * frame->r + setting(trial, "d0-spread") / frame->r;
    double sideways = angle / fmin(fabs(first), fabs(last));
    return (struct leeway){
        .grazes = choose_under(ruling, first * last, 1e-4, 1e-6),
        .share = PATH_TOLERANCE + sideways * fabs(normal_along(geometry, frame->module, round_x, round_y, 0)),
        .length = design_of(geometry, frame->module)->thickness * (sideways + MAX_DRIFT) *
                  fabs(axis_along(geometry, frame->module, frame->axis, round_x, round_y, 0)),
    };
}

double longest_path(const struct trial *trial, const struct frame *frame, struct ruling *ruling)
{
    struct leeway leeway = leeway_at(trial, frame, ruling);
    double path =
        fmax(fabs(straight_path(trial, frame, frame->tau.min)), fabs(straight_path(trial, frame, frame->tau.max)));
    return leeway.grazes ? INFINITY : path * (1 + leeway.share) + leeway.length;
}
