// Stands in for NVIDIA's driver, as far as telling its version. CUDA's runtime asks an old one no more.
#include <stdlib.h>

int cuDriverGetVersion(int *version) // NOLINT(readability-identifier-naming): NVIDIA's name.
{
    const char *given = getenv("GBTS_TEST_DRIVER_VERSION");
    *version = given ? (int)strtol(given, NULL, 10) : 0;
    return 0;
}
