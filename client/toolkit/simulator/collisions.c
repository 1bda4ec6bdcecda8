// The particles of proton collisions. The numbers are set to resemble the events of the TrackML challenge.
#include "client/toolkit/files/array.h"
#include "client/toolkit/simulator/run.h"

#define BEAM_SIGMA_XY 0.015 // mm
#define MAX_ETA 4.0
#define FORWARD_THINNING 0.45 // the share by which particles are rarer at MAX_ETA than at 0
#define MIN_PT 60.0           // MeV

#define MEAN_PARTICLES 42.5 // charged, in one collision
// The spectrum is pT (1 + pT / PT_SCALE)^-PT_POWER.
#define PT_SCALE 1150.0
#define PT_POWER 7

// Neutral particles that decay in flight into two charged ones: so many a particle, and their mean flight in r.
#define DECAY_SHARE 0.035
#define DECAY_RADIUS 25.0
#define DECAY_KICK 120.0 // MeV, along each axis

#define JETS 4
#define JET_MAX_ETA 2.5
#define JET_PARTICLES 10.0
#define JET_MEAN_PT 4000.0
#define JET_KICK 350.0

#define MEAN_FRAGMENTS 1.0
#define FRAGMENT_MAX_SHARE 0.3 // of the momentum
#define FRAGMENT_KICK 150.0

enum {
    PION_TYPE = 211
};

void add_pion(struct run *run, struct vector vertex, struct vector momentum, int charge)
{
    struct truth_particle particle = {.id = run->particle_count + 1, .charge = charge, .type = charge * PION_TYPE};
    vector_store(vertex, particle.vertex);
    vector_store(momentum, particle.momentum);
    if (!ARRAY_PUSH(run->particles, run->particle_count, run->particle_capacity, particle))
        run->out_of_memory = true;
}

struct vector momentum_of(double pt, double eta, double phi)
{
    return (struct vector){pt * cos(phi), pt * sin(phi), pt * sinh(eta)};
}

static void add_unless_slow(struct run *run, struct vector vertex, struct vector momentum, int charge)
{
    if (vector_radius(momentum) >= MIN_PT)
        add_pion(run, vertex, momentum, charge);
}

static struct vector random_heading(struct random *random, double pt, double max_eta)
{
    double eta = random_between(random, -max_eta, max_eta);
    return momentum_of(pt, eta, random_between(random, -M_PI, M_PI));
}

static struct vector soft_momentum(struct random *random)
{
    double pt = PT_SCALE * random_gamma(random, 2);
    pt /= random_gamma(random, PT_POWER - 2);
    for (;;) {
        struct vector momentum = random_heading(random, pt, MAX_ETA);
        double reach = asinh(momentum.z / pt) / MAX_ETA;
        if (random_share(random) > FORWARD_THINNING * reach * reach)
            return momentum;
    }
}

static void add_kicked(struct run *run, struct vector vertex, struct vector momentum, double kick)
{
    momentum = vector_step(momentum, kick, random_vector(&run->random, 1, 1));
    add_unless_slow(run, vertex, momentum, random_sign(&run->random));
}

static void add_decay(struct run *run, struct vector vertex)
{
    struct vector momentum = soft_momentum(&run->random);
    double flight = DECAY_RADIUS * random_gamma(&run->random, 1) / vector_radius(momentum);
    struct vector place = vector_step(vertex, flight, momentum), half = vector_scale(momentum, 0.5);
    struct vector kick = random_vector(&run->random, DECAY_KICK, DECAY_KICK);
    for (int charge = -1; charge <= 1; charge += 2)
        add_unless_slow(run, place, vector_step(half, charge, kick), charge);
}

static void add_jet(struct run *run, struct vector vertex)
{
    struct vector axis = random_heading(&run->random, JET_MEAN_PT, JET_MAX_ETA);
    for (uint32_t i = random_poisson(&run->random, JET_PARTICLES); i > 0; i--)
        add_kicked(run, vertex, vector_scale(axis, random_gamma(&run->random, 1)), JET_KICK);
}

static void add_collision(struct run *run, bool hard)
{
    const struct simulation *settings = run->settings;
    struct vector vertex = random_vector(&run->random, BEAM_SIGMA_XY, settings->beam_sigma_z);
    vertex.x += settings->beam_x;
    vertex.y += settings->beam_y;
    // Collisions differ in size far more than a Poisson law alone would have them.
    double mean = MEAN_PARTICLES * random_gamma(&run->random, 2) / 2;
    for (uint32_t i = random_poisson(&run->random, mean); i > 0; i--) {
        struct vector momentum = soft_momentum(&run->random);
        add_unless_slow(run, vertex, momentum, random_sign(&run->random));
    }
    for (uint32_t i = random_poisson(&run->random, mean * DECAY_SHARE); i > 0; i--)
        add_decay(run, vertex);
    for (int i = 0; hard && i < JETS; i++)
        add_jet(run, vertex);
}

void add_collisions(struct run *run)
{
    for (uint32_t i = 0; i < run->settings->collisions && !run->out_of_memory; i++)
        add_collision(run, i == 0);
}

void add_fragments(struct run *run, struct vector vertex, struct vector momentum)
{
    // No fragment is faster than half its parent, and slow ones are dropped, so every cascade ends.
    double kick = fmin(FRAGMENT_KICK, vector_length(momentum) / 4);
    for (uint32_t i = random_poisson(&run->random, MEAN_FRAGMENTS); i > 0; i--) {
        struct vector part = vector_scale(momentum, random_between(&run->random, 0, FRAGMENT_MAX_SHARE));
        part = vector_step(part, kick, random_vector(&run->random, 1, 1));
        if (vector_length(part) < vector_length(momentum) / 2)
            add_unless_slow(run, vertex, part, random_sign(&run->random));
    }
}
