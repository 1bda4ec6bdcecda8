#ifndef GBTS_KERNELS_DEVICE_SYCL_ARITHMETIC_H
#define GBTS_KERNELS_DEVICE_SYCL_ARITHMETIC_H

#include "kernels/device/sycl_queue.h"

// Throws, naming the operation, unless the device computes as the host does.
void sycl_check_arithmetic(checked_queue &checked);

#endif
