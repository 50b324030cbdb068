/* The registry: a line for each filter, in menu order. `X(name)` stands for the descriptor
 * gc_name_filter and the CUDA entry points gc_name_cuda. */
#pragma once

/* clang-format off */
#define GC_EACH_FILTER(X) \
  X(desaturate) \
  X(convolve) \
  X(equalize) \
  X(stretch)
/* clang-format on */
