/* The registry: a line for each filter, in menu order. `X(name)` stands for the descriptor
 * gc_name_filter. */
#pragma once

/* clang-format off */
#define GC_EACH_FILTER(X) \
  X(desaturate) \
  X(convolve) \
  X(equalize) \
  X(stretch) \
  X(gaussian_blur) \
  X(unsharp_mask) \
  X(median) \
  X(surface_blur) \
  X(motion_blur) \
  X(lens_blur) \
  X(blur_background) \
  X(develop) \
  X(denoise) \
  X(denoise_photo) \
  X(remove_object) \
  X(cut_out) \
  X(clahe) \
  X(deconvolve) \
  X(color_matrix) \
  X(levels) \
  X(curves) \
  X(lut) \
  X(saturation) \
  X(invert) \
  X(threshold) \
  X(match_histogram) \
  X(morphology) \
  X(subtract_background) \
  X(watermark) \
  X(upscale) \
  X(resize) \
  X(crop)
/* clang-format on */
