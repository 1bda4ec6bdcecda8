// Lengths that were probably written in another unit than the mm.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_UNITS_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_UNITS_H

// mm, as in a pixel detector. Other units lie a factor of 10 or more away, so these need not be close.
#define USUAL_PITCH 0.05
#define USUAL_THICKNESS 0.15
#define USUAL_MODULE_SIDE 20.0
#define USUAL_DISTANCE 500.0

struct unit {
    double mm;
    const char *name;
    const char *question; // to end a message about one length
};

extern const struct unit millimetre, micrometre, centimetre, metre;

// The unit in which the value comes nearest to the usual one. It is the mm, with no question, if none comes near.
const struct unit *likely_unit(double value, double usual);

#endif
