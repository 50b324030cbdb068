/* Resize and crop: the maths. Each output column is a weighted sum of input columns, and each row
 * of rows. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

/* The input pixels that one output pixel is made of. */
typedef struct {
  int first, count;
} GcReach;

typedef struct {
  int size;    /* of the output */
  int taps;    /* no count is larger */
  double step; /* from one output pixel to the next, in input pixels */
  const GcReach *reaches;
  const float *weights; /* `taps` for each output pixel; NULL if pixels are only copied */
  /* The input pixels under the kernel's middle lobe: see gc_resize_limit(). May be NULL. */
  const GcReach *cores;
} GcAxis;

typedef struct {
  GcAxis x, y;
} GcResize;

/* GC_AREA hands out each input pixel whole, so that an object's total stays. */
typedef enum { GC_LANCZOS3, GC_MITCHELL, GC_BOX, GC_NEAREST, GC_AREA } GcResizeMethod;

/* Prepares a stage that scales two windows of its input to @width x @height. */
void gc_resize_prepare(GcStage *stage, GcResizeMethod method, GcWindow x_window, GcWindow y_window,
                       int width, int height);

/* The input that @rect of the output is made of. */
GC_INLINE GcRect gc_resize_reach(const GcResize *r, GcRect rect) {
  const GcReach left = r->x.reaches[rect.x], right = r->x.reaches[rect.x + rect.w - 1];
  const GcReach top = r->y.reaches[rect.y], bottom = r->y.reaches[rect.y + rect.h - 1];
  const GcRect reach = {left.first, top.first, right.first + right.count - left.first,
                        bottom.first + bottom.count - top.first};

  return reach;
}

/* The GcFilter.needs of resize and crop. */
GcRect gc_resize_needs(const GcStage *stage, GcRect rect);

/* The most input pixels that @n output pixels in a row can need. */
static inline int gc_axis_span(const GcAxis *axis, int n) {
  return (int)ceil((n - 1) * axis->step) + axis->taps + 1;
}

/* In linear light, a kernel's negative lobes would draw a black line round all that is bright. So
 * a sum may lie only a tenth below the @least sample of its core. Beside white, that is less than
 * Lanczos dips in perceptual values, and it leaves gentler edges as they are. */
#define GC_RESIZE_DIP 0.1f

GC_INLINE float gc_resize_limit(float sum, float least) {
  const float lowest = least - GC_RESIZE_DIP * fabsf(least);

  return sum < lowest ? lowest : sum;
}

GC_INLINE float gc_lesser(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

GC_INLINE GcVec gc_lesser_vec(GcVec a, GcVec b) {
  return gc_vec(gc_lesser(a[0], b[0]), gc_lesser(a[1], b[1]), gc_lesser(a[2], b[2]),
                gc_lesser(a[3], b[3]));
}

GC_INLINE GcVec gc_resize_limit_vec(GcVec sum, GcVec least) {
  return gc_vec(gc_resize_limit(sum[0], least[0]), gc_resize_limit(sum[1], least[1]),
                gc_resize_limit(sum[2], least[2]), gc_resize_limit(sum[3], least[3]));
}

/* From a sum of premultiplied pixels. */
GC_INLINE GcVec gc_resize_finish(GcVec sum, bool has_alpha) {
  GcVec p = !has_alpha ? sum : sum[3] <= 1e-12f ? gc_splat(0) : sum * (1 / sum[3]);

  p[3] = has_alpha ? gc_saturate(sum[3]) : 1;
  return p;
}

/* Copies a pixel, with all its bits where the formats allow that. */
GC_INLINE void gc_copy_pixel(const GcFormat *in, const char *from, const GcFormat *out, char *to) {
  if (in->type != out->type || in->channels != out->channels || in->linear != out->linear) {
    gc_store(out, to, gc_to_space(&in->space, gc_load(in, from), in->linear, out->linear));
    return;
  }
  for (size_t c = 0; c < (size_t)in->channels; c++)
    gc_store_bits(in->type, to, c, gc_load_bits(in->type, from, c));
}

void gc_cpu_resize(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                   GcRect rect);

G_END_DECLS
