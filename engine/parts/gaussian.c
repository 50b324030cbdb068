#include "engine/parts/gaussian.h"

/* A direct blur's cost grows with sigma. Above this, cells of about sigma / 5 span 2 pixels. */
#define MAX_DIRECT_SIGMA 10

typedef struct {
  int factor, margin;
  int radius; /* in cells, as the sigma is */
  double sigma;
} Axis;

static Axis plan_axis(double sigma) {
  /* The kernel is cut off at 5 sigma, and the splines add most of another. */
  int margin = (int)ceil((sigma <= MAX_DIRECT_SIGMA ? 5 : 6) * sigma), factor = (int)(sigma / 5);

  if (sigma <= MAX_DIRECT_SIGMA)
    return (Axis){1, margin, margin, sigma};
  /* Each of the two splines reaches two cells, and has a variance of a third of a cell squared. */
  return (Axis){factor, margin, margin / factor - 4,
                sqrt(sigma * sigma / (factor * factor) - 2.0 / 3)};
}

void gc_gaussian_init(GcGaussian *gaussian, GcStage *stage, double sigma_x, double sigma_y,
                      GcWeighting weighting) {
  Axis x = plan_axis(sigma_x), y = plan_axis(sigma_y);
  gboolean direct = x.factor == 1 && y.factor == 1;

  *gaussian = (GcGaussian){
      .convolution.weighting =
          direct ? weighting : gc_weighting_lanes(GC_BORDER_EXTEND, weighting.reading.linear),
      .weighting = weighting,
      .factor_x = x.factor,
      .factor_y = y.factor,
      .margin_x = x.margin,
      .margin_y = y.margin};
  gc_convolution_set_gaussian(&gaussian->convolution, stage, x.sigma, x.radius, y.sigma, y.radius);
}

/* The cells of the small image that a span of pixels needs. */
typedef struct {
  int first, count;
  int most; /* for any span of this length, so that scratch does not depend on where a band lies */
} Cells;

static Cells find_cells(int start, int length, int factor, int radius) {
  if (factor == 1)
    return (Cells){start - radius, length + 2 * radius, length + 2 * radius};
  return (Cells){start / factor - 1 - radius,
                 (start + length - 1) / factor - start / factor + 4 + 2 * radius,
                 length / factor + 5 + 2 * radius};
}

/* A plane with the layer's columns and the cells' rows. */
static GcView row_cells(GcRun *run, const GcView *in, GcRect columns, Cells rows, bool linear) {
  GcView plane = gc_run_plane(run, in, (GcRect){columns.x, 0, columns.w, rows.most}, linear);

  plane.height = rows.most;
  return plane;
}

void gc_gaussian_run(GcRun *run, const GcGaussian *gaussian, const GcView *in, const GcView *out,
                     GcRect rect) {
  const GcConvolution *blur = &gaussian->convolution;
  const GcWeighting *weighting = &gaussian->weighting;
  bool linear = weighting->reading.linear;
  size_t used = run->used;

  if (gaussian->factor_x == 1 && gaussian->factor_y == 1) {
    run->ops->convolve(run, blur, in, out, rect);
    return;
  }
  Cells x = find_cells(rect.x, rect.w, gaussian->factor_x, blur->origin_x);
  Cells y = find_cells(rect.y, rect.h, gaussian->factor_y, blur->origin_y);
  GcResampling vertical = {true, true, gaussian->factor_y, y.first, *weighting, *in};
  GcResampling horizontal = {true, false, gaussian->factor_x, x.first, *weighting, *in};
  GcRect columns =
      gc_region_grow(rect, gaussian->margin_x, 0, weighting->reading.border == GC_BORDER_WRAP,
                     in->width, in->height);
  GcRect inner = {blur->origin_x, blur->origin_y, x.count - 2 * blur->origin_x,
                  y.count - 2 * blur->origin_y};
  GcView shrunk_rows = row_cells(run, in, columns, y, linear);
  GcView small = gc_run_own_plane(run, in, x.most, y.most, linear);
  GcView blurred = gc_run_own_plane(run, in, x.most, y.most, linear);
  GcRect piece;

  GC_FOR_EACH_PIECE (piece, ((GcRect){columns.x, 0, columns.w, y.count}), in->width, y.count)
    run->ops->resample(run, &vertical, in, &shrunk_rows, piece);
  run->ops->resample(run, &horizontal, &shrunk_rows, &small, (GcRect){0, 0, x.count, y.count});
  if (run->dry)
    inner = (GcRect){inner.x, inner.y, x.most - 2 * inner.x, y.most - 2 * inner.y};
  run->ops->convolve(run, blur, &small, &blurred, inner);

  vertical.shrink = horizontal.shrink = false;
  run->ops->resample(run, &horizontal, &blurred, &shrunk_rows,
                     (GcRect){rect.x, inner.y, rect.w, inner.h});
  run->ops->resample(run, &vertical, &shrunk_rows, out, rect);
  run->used = used;
}

void gc_gaussian_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect) {
  gc_gaussian_run(run, stage->state, in, out, rect);
}
