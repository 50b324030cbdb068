/* A thread that makes a run of R neighbouring results keeps a window of R pixels in registers, so
 * that each load serves R taps. */
#pragma once

#include "cuda/parts/launch.cuh"

/* Calls @tap(i, pixel, weight) for each result i and each of @n weights in turn. The pixel is
 * number i + j of those that lie @stride apart, for the weight number j, which @weight(j) gives.
 * Only taps that exist are touched: a weight of 0 would still spread a NaN. */
template <int R, typename Pixel, typename Stride, typename Weight, typename Tap>
GC_DEVICE void gc_slide(const Pixel *pixels, Stride stride, int n, Weight weight, Tap tap) {
  Pixel window[R];
  int first = 0;
  auto step = [&](int j) {
    float w = weight(first + j);

    window[(j + R - 1) % R] = *pixels;
    GC_UNROLL
    for (int i = 0; i < R; i++)
      tap(i, window[(i + j) % R], w);
    pixels += stride;
  };

  GC_UNROLL
  for (int i = 0; i < R - 1; i++, pixels += stride)
    window[i] = *pixels;
  for (; first + R <= n; first += R) {
    GC_UNROLL
    for (int j = 0; j < R; j++)
      step(j);
  }
  GC_UNROLL
  for (int j = 0; j < R - 1; j++) {
    if (first + j >= n)
      break;
    step(j);
  }
}
