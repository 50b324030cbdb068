/* A convolution kernel's matrix. engine/kernel-text reads one from text. */
#pragma once

#include "engine/base/asset.h"

G_BEGIN_DECLS

#define GC_KERNEL_MAX_SIDE 255

typedef struct {
  int width, height;
  int origin_x, origin_y; /* the cell that lies on the output pixel */
  double *weights;        /* row by row from the top left; all finite */
  /* Some formats carry these. A step's own `divisor` and `offset` win over them. */
  gboolean has_divisor, has_offset;
  double divisor, offset; /* the offset is on a 0..1 scale */
} GcKernel;

/* All zeros, with the origin at ((width - 1) / 2, (height - 1) / 2). */
GcKernel *gc_kernel_new(int width, int height);
GcKernel *gc_kernel_copy(const GcKernel *kernel);
void gc_kernel_free(GcKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcKernel, gc_kernel_free)

GcAsset *gc_kernel_to_asset(const GcKernel *kernel);

/* NULL if @asset, which is not trusted, holds no valid kernel. */
GcKernel *gc_kernel_from_asset(const GcAsset *asset);

/* The sum of the weights; exactly 0 if it is within rounding of 0. */
double gc_kernel_sum(const GcKernel *kernel);

/* Whether no weight is negative, and their sum is above 0. */
gboolean gc_kernel_is_blur(const GcKernel *kernel);

/* Rotates the kernel by 180 degrees about its origin. */
void gc_kernel_flip(GcKernel *kernel);

/* Text that gc_kernel_parse() reads back to the same weights and origin, in any locale.
 * With @multiline each row has a line of its own. */
char *gc_kernel_to_text(const GcKernel *kernel, gboolean multiline);

G_END_DECLS
