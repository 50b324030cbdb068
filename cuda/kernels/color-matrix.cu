#include "filters/color-matrix.h"
#include "kernels/map.cuh"

extern "C" const GcEntry gc_color_matrix_cuda = {gc_cuda_map_stage<GcColorMatrix, gc_color_matrix>,
                                                 nullptr};
