// SYCL leaves rounding and denormals to the device, and what a device says of itself is no guide: Intel's runtime for
// the CPU rounds correctly without claiming to. So the device is tried, with the flags that the stages have.
#include "kernels/device/sycl_arithmetic.h"

#include <math.h>

#include <random>
#include <stdexcept>
#include <string>

enum operation {
    DENORMAL,
    MULTIPLY_ADD,
    DIVIDE,
    ROOT,
    OPERATION_COUNT
};

static const char *const FAULTS[OPERATION_COUNT] = {
    "flushes denormals to zero",
    "fuses a multiplication with an addition",
    "does not round a division correctly",
    "does not round a square root correctly",
};

enum {
    TRIALS = 4096
};

static float root_of(float value)
{
    return sqrtf(value);
}

static double root_of(double value)
{
    return sqrt(value);
}

template <typename T> struct trial {
    T a, b, c, denormal, results[OPERATION_COUNT];

    void compute()
    {
        results[DENORMAL] = denormal * c;
        results[MULTIPLY_ADD] = a * b - c;
        results[DIVIDE] = a / b;
        results[ROOT] = root_of(a);
    }
};

template <typename T> static void check(checked_queue &checked, const std::string &precision)
{
    std::mt19937 random;
    std::uniform_real_distribution<T> draw(1, 4);
    std::vector<trial<T>> on_host(TRIALS);
    for (trial<T> &each : on_host)
        each = {draw(random), draw(random), draw(random), draw(random) / 32 * std::numeric_limits<T>::min(), {}};

    sycl::buffer<trial<T>> buffer(on_host.cbegin(), on_host.cend());
    checked.queue.submit([&](sycl::handler &handler) {
        sycl::accessor trials(buffer, handler);
        handler.parallel_for(TRIALS, [=](sycl::id<1> index) { trials[index].compute(); });
    });
    checked.wait();
    sycl::host_accessor on_device(buffer, sycl::read_only);
    for (trial<T> &each : on_host)
        each.compute();
    for (int operation = 0; operation < OPERATION_COUNT; operation++)
        for (size_t i = 0; i < TRIALS; i++)
            if (on_device[i].results[operation] != on_host[i].results[operation])
                throw std::runtime_error("in " + precision + " precision it " + FAULTS[operation]);
}

void sycl_check_arithmetic(checked_queue &checked)
{
    check<float>(checked, "single");
    check<double>(checked, "double");
}
