#include "cuda/filters/denoise-counts.h"

extern "C" const GcEntry gc_denoise_photo_cuda = {nullptr, gc_cuda_measure_noise};
