#include "kernels/launch.cuh"
#include "parts/convolution.h"

extern "C" const GcEntry gc_convolve_cuda = {gc_convolution_apply, nullptr};
