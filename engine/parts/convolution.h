/* Convolution, as a part that filters are built from. Each back end chooses how to run it:
 * directly, in two passes, or through the FFT. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

typedef enum {
  GC_ALPHA_WEIGHTED, /* colours count by their alpha; the weights sum to 1 */
  GC_ALPHA_KEEP,
  GC_ALPHA_SEPARATE, /* alpha is a fourth channel */
} GcAlphaRule;

/* How pixels enter a weighted sum, and how the sum becomes a pixel. */
typedef struct {
  GcReading reading;
  GcAlphaRule alpha;
  unsigned channels; /* a mask of the colours that take the result */
  float gain;        /* for weighted colours */
  float offset;
  bool quotient; /* the sum's alpha is a divisor, so it must be accurate when small */
} GcWeighting;

/* A weighted mean that ignores the colour of transparent pixels. */
GcWeighting gc_weighting_mean(const GcFormat *format, GcBorder border, bool linear);

/* The sum of all four lanes as they are, from one plane to another. */
GcWeighting gc_weighting_lanes(GcBorder border, bool linear);

GC_INLINE bool gc_weighting_needs_source(const GcWeighting *weighting, GcVec sum) {
  return weighting->alpha == GC_ALPHA_KEEP || weighting->channels != GC_ALL_COLORS ||
         (weighting->alpha == GC_ALPHA_WEIGHTED && sum[3] == 0);
}

/* @source is the pixel under the kernel's origin, with straight alpha. */
GC_INLINE GcVec gc_weighting_finish(const GcWeighting *weighting, GcVec sum, GcVec source) {
  GcVec p = sum + gc_splat(weighting->offset);

  if (weighting->alpha == GC_ALPHA_WEIGHTED) {
    /* A weight too small to invert leaves nothing to see. */
    float scale = fabsf(sum[3]) < 1e-37f ? 0 : weighting->gain / sum[3];

    p = sum[3] == 0 ? source : sum * scale + gc_splat(weighting->offset);
    p[3] = sum[3];
  } else if (weighting->alpha == GC_ALPHA_KEEP) {
    p[3] = source[3];
  }
  if (weighting->channels != GC_ALL_COLORS)
    p = gc_vec(weighting->channels & 1 ? p[0] : source[0],
               weighting->channels & 2 ? p[1] : source[1],
               weighting->channels & 4 ? p[2] : source[2], p[3]);
  return p;
}

/* The limit of the card's constant memory. A longer separable kernel goes through the FFT. */
#define GC_MAX_SEPARABLE_SIDE 255

/* The rows of one column of a kernel that are not 0. */
typedef struct {
  int top, length;
} GcSpan;

/* Sides of up to 513 fit the largest transform with room to spare. */
struct GcConvolution {
  int width, height, origin_x, origin_y;
  /* Either the whole matrix, row by row, or the row and the column whose product it is. */
  const float *weights;
  const float *row, *column;
  const GcSpan *spans; /* or NULL: see gc_convolution_set_aperture() */
  float span_weight;
  GcWeighting weighting;
};

/* Sets the size and the weights from @kernel times @scale, and finds out if they are separable. The
 * arrays belong to @stage. */
void gc_convolution_set_kernel(GcConvolution *convolution, GcStage *stage, const GcKernel *kernel,
                               double scale);

/* Sets the mean over a convex @aperture of ones. The card then adds pixels up without an FFT, so in
 * float32 a dark sum stays accurate beside a bright one. */
void gc_convolution_set_aperture(GcConvolution *convolution, GcStage *stage,
                                 const GcKernel *aperture);

/* A normalised Gaussian, cut off at the radii. A sigma of 0 leaves its axis alone. */
void gc_convolution_set_gaussian(GcConvolution *convolution, GcStage *stage, double sigma_x,
                                 int radius_x, double sigma_y, int radius_y);

/* The entry point, on either back end, of a filter whose state is a GcConvolution. */
void gc_convolution_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                          GcRect rect);

int gc_convolution_margin_x(const GcConvolution *convolution);
int gc_convolution_margin_y(const GcConvolution *convolution);

/* Below this, a sum that came through a transform in float64 is rounding noise and stands for 0. */
#define GC_FFT_NOISE 1e-12

/* Zeroes the lanes that are NaN or infinite, which an FFT would spread over its whole tile, and
 * returns their mask. gc_put_non_finite() then makes NaN of every sum that they reach. */
GC_INLINE unsigned gc_take_non_finite(GcVec *p) {
  unsigned mask = 0;

  for (int c = 0; c < 4; c++) {
    if (!gc_is_finite((*p)[c])) {
      (*p)[c] = 0;
      mask |= 1u << c;
    }
  }
  return mask;
}

GC_INLINE GcVec gc_put_non_finite(GcVec p, unsigned mask) {
  return gc_vec(mask & 1 ? NAN : p[0], mask & 2 ? NAN : p[1], mask & 4 ? NAN : p[2],
                mask & 8 ? NAN : p[3]);
}

G_END_DECLS
