#include "engine/parts/convolution.h"

/* A kernel counts as separable if the product's total error is within this fraction of the weights,
 * which is about what rounding them to float costs. */
#define SEPARABLE_ERROR 2e-7

GcWeighting gc_weighting_lanes(GcBorder border, bool linear) {
  return (GcWeighting){{border, linear, false}, GC_ALPHA_SEPARATE, GC_ALL_COLORS, 1, 0, false};
}

GcWeighting gc_weighting_mean(const GcFormat *format, GcBorder border, bool linear) {
  GcWeighting weighting = gc_weighting_lanes(border, linear);

  if (format->alpha) {
    weighting.alpha = GC_ALPHA_WEIGHTED;
    weighting.reading.premultiply = weighting.quotient = true;
  }
  return weighting;
}

static float *new_weights(GcStage *stage, int n) {
  return gc_stage_alloc(stage, (size_t)n * sizeof(float));
}

/* If the matrix is a product, the row and the column through its largest weight are the factors. */
static gboolean is_product(const GcKernel *kernel, int pivot) {
  const double *m = kernel->weights;
  int w = kernel->width, row = pivot - pivot % w, column = pivot % w;
  double error = 0, magnitude = 0;

  if (m[pivot] == 0)
    return FALSE;
  for (int i = 0; i < w * kernel->height; i++) {
    error += fabs(m[i] - m[i - i % w + column] * (m[row + i % w] / m[pivot]));
    magnitude += fabs(m[i]);
  }
  return error <= SEPARABLE_ERROR * magnitude;
}

void gc_convolution_set_kernel(GcConvolution *convolution, GcStage *stage, const GcKernel *kernel,
                               double scale) {
  const double *m = kernel->weights;
  int w = kernel->width, h = kernel->height, pivot = 0;

  *convolution = (GcConvolution){w, h, kernel->origin_x, kernel->origin_y,
                                 .weighting = convolution->weighting};
  for (int i = 1; i < w * h; i++)
    pivot = fabs(m[i]) > fabs(m[pivot]) ? i : pivot;

  /* Up to 7x7, a second pass costs more than it saves. */
  if (MAX(w, h) > 7 && MAX(w, h) <= GC_MAX_SEPARABLE_SIDE && is_product(kernel, pivot)) {
    float *row = new_weights(stage, w), *column = new_weights(stage, h);

    for (int x = 0; x < w; x++)
      row[x] = (float)(m[pivot - pivot % w + x] / m[pivot]);
    for (int y = 0; y < h; y++)
      column[y] = (float)(m[y * w + pivot % w] * scale);
    convolution->row = row;
    convolution->column = column;
    return;
  }
  float *weights = new_weights(stage, w * h);
  for (int i = 0; i < w * h; i++)
    weights[i] = (float)(m[i] * scale);
  convolution->weights = weights;
}

void gc_convolution_set_aperture(GcConvolution *convolution, GcStage *stage,
                                 const GcKernel *aperture) {
  GcSpan *spans = gc_stage_alloc(stage, (size_t)aperture->width * sizeof *spans);
  double weight = 1 / gc_kernel_sum(aperture);

  gc_convolution_set_kernel(convolution, stage, aperture, weight);
  for (int x = 0; x < aperture->width; x++)
    for (int y = 0; y < aperture->height; y++)
      if (aperture->weights[y * aperture->width + x] != 0 && spans[x].length++ == 0)
        spans[x].top = y;
  convolution->spans = spans;
  convolution->span_weight = (float)weight;
}

static const float *gaussian(GcStage *stage, double sigma, int radius) {
  float *weights = new_weights(stage, 2 * radius + 1);
  double sum = 1;

  for (int i = 1; i <= radius; i++)
    sum += 2 * exp(-0.5 * (i / sigma) * (i / sigma));
  weights[radius] = (float)(1 / sum);
  for (int i = 1; i <= radius; i++)
    weights[radius - i] = weights[radius + i] =
        (float)(exp(-0.5 * (i / sigma) * (i / sigma)) / sum);
  return weights;
}

void gc_convolution_set_gaussian(GcConvolution *convolution, GcStage *stage, double sigma_x,
                                 int radius_x, double sigma_y, int radius_y) {
  *convolution = (GcConvolution){2 * radius_x + 1,
                                 2 * radius_y + 1,
                                 radius_x,
                                 radius_y,
                                 .row = gaussian(stage, sigma_x, radius_x),
                                 .column = gaussian(stage, sigma_y, radius_y),
                                 .weighting = convolution->weighting};
}

int gc_convolution_margin_x(const GcConvolution *convolution) {
  return MAX(convolution->origin_x, convolution->width - 1 - convolution->origin_x);
}

int gc_convolution_margin_y(const GcConvolution *convolution) {
  return MAX(convolution->origin_y, convolution->height - 1 - convolution->origin_y);
}

void gc_convolution_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                          GcRect rect) {
  run->ops->convolve(run, stage->state, in, out, rect);
}
