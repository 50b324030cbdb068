#include "engine/filters/blur/deconvolve.h"

#include "engine/filters/common.h"
#include "engine/tables/psf.h"

enum { SIGMA, KERNEL, FILE_NAME, ITERATIONS, BORDER, SPACE, PSF };

static const GcParam params[] = {
    [SIGMA] = {.name = "sigma",
               .label = N_("Blur size"),
               .help =
                   N_("The standard deviation of the Gaussian blur to undo, if no kernel is given"),
               .type = GC_PARAM_NUMBER,
               .unit = GC_UNIT_PIXELS,
               .default_text = "1.5",
               .min = 0.1,
               .max = 30,
               .slider_min = 0.3,
               .slider_max = 5,
               .digits = 2,
               .only_if = "kernel= file= psf="},
    [KERNEL] = {.name = "kernel",
                .label = N_("Kernel (optional)"),
                .help = N_("The blur to undo, as a convolution kernel"),
                .type = GC_PARAM_KERNEL},
    [FILE_NAME] = {.name = "file",
                   .label = N_("File"),
                   .help = N_("A file that holds the kernel"),
                   .type = GC_PARAM_FILE},
    [ITERATIONS] = {.name = "iterations",
                    .label = N_("Iterations"),
                    .help = N_("More iterations give a sharper result, but also more noise"),
                    .type = GC_PARAM_INT,
                    .default_text = "20",
                    .min = 1,
                    .max = 1000,
                    .slider_min = 1,
                    .slider_max = 100},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("linear"),
    [PSF] = {.name = "psf",
             .label = N_("Measured point"),
             .help = N_("A picture of one point, such as a bead or a star, with the blur to undo"),
             .type = GC_PARAM_TABLE,
             .reader = &gc_psf_reader},
    GC_OPACITY_PARAM,
};

static gboolean check(const GcStep *step, GError **error) {
  const GcKernel *kernel = gc_step_kernel(step, KERNEL);

  if (!gc_step_check_one_kernel(step, KERNEL, error))
    return FALSE;
  if (kernel && step->values[PSF].set)
    return gc_fail(error, GC_ERROR_INPUT, _("give psf or a kernel, not both"));
  if (kernel && !gc_kernel_is_blur(kernel))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("the kernel must be a blur: no weight negative, and not all of them 0"));
  return TRUE;
}

static void prepare(GcStage *stage) {
  GcDeconvolve *d = gc_stage_new_state(stage, GcDeconvolve);
  const GcAsset *psf = gc_stage_value(stage, PSF)->asset;
  g_autoptr(GcKernel) measured = psf ? gc_kernel_from_asset(psf) : NULL;
  const GcKernel *given = psf ? measured : gc_step_kernel(stage->step, KERNEL);
  double sigma = gc_stage_number(stage, SIGMA);
  int radius = (int)ceil(4 * sigma);

  gc_stage_use_common_params(stage);
  d->iterations = gc_stage_int(stage, ITERATIONS);
  d->pedestal = gc_step_works_as_stored(stage->step) ? 0 : GC_PEDESTAL;
  d->blur.weighting = d->flipped.weighting = gc_weighting_lanes(stage->border, stage->linear);
  d->blur.weighting.quotient = stage->input.alpha;
  if (given) {
    g_autoptr(GcKernel) kernel = gc_kernel_copy(given);

    gc_convolution_set_kernel(&d->blur, stage, kernel, 1 / gc_kernel_sum(kernel));
    gc_kernel_flip(kernel);
    gc_convolution_set_kernel(&d->flipped, stage, kernel, 1 / gc_kernel_sum(kernel));
  } else {
    gc_convolution_set_gaussian(&d->blur, stage, sigma, radius, sigma, radius);
    gc_convolution_set_gaussian(&d->flipped, stage, sigma, radius, sigma, radius);
    d->radius = radius <= GC_DECONVOLVE_MAX_RADIUS ? radius : 0;
  }
  stage->margin_x = 2 * d->iterations * gc_convolution_margin_x(&d->blur);
  stage->margin_y = 2 * d->iterations * gc_convolution_margin_y(&d->blur);
  d->sigma = sigma;
  if (d->radius)
    stage->margin_x = stage->margin_y = gc_deconvolve_reach(d, d->iterations);
  /* Every iteration pays for the margins again. */
  stage->band_pixels = 2 * GC_COSTLY_BAND_PIXELS;
}

/* Each convolution leaves less of the margin valid, so each covers a smaller region. */
void gc_deconvolve_by_parts(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                            GcRect rect) {
  const GcDeconvolve *d = stage->state;
  int reach_x = gc_convolution_margin_x(&d->blur), reach_y = gc_convolution_margin_y(&d->blur);
  GcRect region = gc_stage_grow(stage, rect, stage->margin_x, stage->margin_y), piece;
  GcView estimate = gc_run_plane(run, in, region, stage->linear);
  GcView ratio = gc_run_plane(run, in, region, stage->linear);
  GcView correction = gc_run_plane(run, in, region, stage->linear);

  gc_map_plane(run, &gc_deconvolve_start_map, d, in, &estimate);
  for (int left = d->iterations - 1; left >= 0; left--) {
    if (!gc_run_checkpoint(run, 1 - (left + 1.0) / d->iterations))
      return;
    region = gc_stage_grow(stage, rect, (2 * left + 1) * reach_x, (2 * left + 1) * reach_y);
    GC_FOR_EACH_PIECE (piece, region, in->width, in->height) {
      run->ops->convolve(run, &d->blur, &estimate, &ratio, piece);
      gc_map_run(run, &gc_deconvolve_ratio_map,
                 gc_map(in, &ratio, NULL, &ratio, piece, stage->linear), d);
    }
    region = gc_stage_grow(stage, rect, 2 * left * reach_x, 2 * left * reach_y);
    GC_FOR_EACH_PIECE (piece, region, in->width, in->height) {
      run->ops->convolve(run, &d->flipped, &ratio, &correction, piece);
      gc_map_run(run, &gc_deconvolve_update_map,
                 gc_map(&estimate, &correction, NULL, &estimate, piece, stage->linear), d);
    }
  }
  gc_map_run(run, &gc_deconvolve_finish_map, gc_map(in, &estimate, NULL, out, rect, stage->linear),
             &d->pedestal);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcDeconvolve *d = stage->state;

  (d->radius ? gc_cpu_deconvolve_by_planes : gc_deconvolve_by_parts)(run, stage, in, out, rect);
}

const GcFilter gc_deconvolve_filter = {
    .name = "deconvolve",
    .label = N_("Decon_volve..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Sharpen by undoing a known blur"),
    .help = "Use it to recover detail from a blur whose shape you know or can guess.\n\n"

            "Richardson-Lucy deconvolution. The blur is a Gaussian of `sigma`, cut off at 4 sigma, "
            "unless `kernel` or `file` gives one, as `convolve` would apply it; that is scaled to "
            "sum to 1. The border rule applies in every iteration, so the edges do not ring. "
            "Negative values count as 0, and alpha stays as it is. Each iteration reaches up to "
            "twice the "
            "kernel's radius further, which costs memory.\n\n"

            "`psf` takes the blur from a [picture of one point](files.md#a-measured-point), as the "
            "instrument recorded it. With `space=stored` the total of the values stays the same.",
    .example = "deconvolve sigma=1.5",
    GC_PARAMS(params),
    .n_positional = 6,
    .check = check,
    .prepare = prepare,
    .apply = apply,
};
