#ifndef GBTS_KERNELS_DEVICE_SYCL_QUEUE_H
#define GBTS_KERNELS_DEVICE_SYCL_QUEUE_H

#include <sycl/sycl.hpp>

// A queue in order, for one thread at a time. SYCL would end the process over a failure of work that it has accepted.
// Here the first one is kept, and every wait from then on throws it.
class checked_queue
{
    std::shared_ptr<std::exception_ptr> failure = std::make_shared<std::exception_ptr>();

  public:
    sycl::queue queue;

    checked_queue(const sycl::context &context, const sycl::device &device)
        : queue(context, device,
                [kept = failure](const sycl::exception_list &failures) {
                    if (!*kept && failures.size() > 0)
                        *kept = *failures.begin();
                },
                {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()})
    {
    }

    void wait()
    {
        queue.wait_and_throw();
        if (*failure)
            std::rethrow_exception(*failure);
    }
};

#endif
