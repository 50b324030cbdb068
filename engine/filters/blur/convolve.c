#include "engine/filters/common.h"
#include "engine/parts/convolution.h"

enum { KERNEL, FILE_NAME, DIVISOR, OFFSET, FLIP, CHANNELS, ALPHA };
enum { AUTO, WEIGHTED, KEEP, SEPARATE };

static const GcChoice alpha_rules[] = {{"auto", N_("Automatic")},
                                       {"weighted", N_("Weigh colours by alpha")},
                                       {"keep", N_("Keep alpha")},
                                       {"separate", N_("Filter alpha as a channel")},
                                       {NULL, NULL}};

static const GcParam params[] = {
    [KERNEL] = {.name = "kernel",
                .label = N_("Kernel"),
                .help = N_("The weights, row by row, or the name of a kernel"),
                .type = GC_PARAM_KERNEL,
                .suggested_text = "0 0 0; 0 1 0; 0 0 0"},
    [FILE_NAME] = {.name = "file",
                   .label = N_("File"),
                   .help = N_("A file that holds the kernel"),
                   .type = GC_PARAM_FILE},
    [DIVISOR] = {.name = "divisor",
                 .label = N_("Divisor"),
                 .help =
                     N_("The result is divided by this number. Automatic: the sum of the weights."),
                 .type = GC_PARAM_NUMBER,
                 .min = -1e30,
                 .max = 1e30,
                 .slider_min = -256,
                 .slider_max = 256,
                 .digits = 3,
                 .suggestion = 1},
    [OFFSET] = {.name = "offset",
                .label = N_("Offset"),
                .help = N_("This is added to the result, where 1 is white. Automatic: 0.5 if the "
                           "weights sum to 0, 1 if their sum is negative, and otherwise 0."),
                .type = GC_PARAM_NUMBER,
                .min = -1000,
                .max = 1000,
                .slider_min = -1,
                .slider_max = 1,
                .digits = 3},
    [FLIP] = {.name = "flip",
              .label = N_("Flip the kernel"),
              .help = N_("Turn the kernel by 180 degrees, for a true convolution"),
              .type = GC_PARAM_BOOL,
              .default_text = "false"},
    [CHANNELS] = {.name = "channels",
                  .label = N_("Channels"),
                  .help = N_("The colours to filter. The others stay as they are."),
                  .type = GC_PARAM_CHANNELS,
                  .default_text = "rgb"},
    [ALPHA] = {.name = "alpha",
               .label = N_("Alpha"),
               .help = N_("How transparency is treated. Automatic: a blur weighs colours by alpha, "
                          "and other kernels keep alpha."),
               .type = GC_PARAM_CHOICE,
               .default_text = "auto",
               .choices = alpha_rules},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,
};

typedef struct {
  double sum, divisor, offset;
} Scaling;

static Scaling find_scaling(const GcStep *step, bool is_signed) {
  const GcKernel *kernel = gc_step_kernel(step, KERNEL);
  const GcValue *divisor = &step->values[DIVISOR], *offset = &step->values[OFFSET];
  double sum = gc_kernel_sum(kernel);
  Scaling scaling = {sum, sum == 0 ? 1 : fabs(sum), sum > 0 || is_signed ? 0 : sum < 0 ? 1 : 0.5};

  if (divisor->set || kernel->has_divisor)
    scaling = (Scaling){sum, divisor->set ? divisor->number : kernel->divisor, 0};
  if (offset->set || kernel->has_offset)
    scaling.offset = offset->set ? offset->number : kernel->offset;
  return scaling;
}

static gboolean check(const GcStep *step, GError **error) {
  if (!gc_step_check_one_kernel(step, KERNEL, error))
    return FALSE;
  if (!gc_step_kernel(step, KERNEL))
    return gc_fail(error, GC_ERROR_INPUT, _("a kernel is needed, such as kernel=sharpen"));
  Scaling scaling = find_scaling(step, false);
  if (scaling.divisor == 0)
    return gc_fail(error, GC_ERROR_INPUT, _("divisor is 0; allowed: any other number, or auto"));
  if (scaling.sum == 0 && step->values[ALPHA].number == WEIGHTED)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("alpha=weighted needs weights that do not sum to 0; use alpha=keep"));
  return TRUE;
}

static void prepare(GcStage *stage) {
  GcConvolution *convolution = gc_stage_new_state(stage, GcConvolution);
  g_autoptr(GcKernel) kernel = gc_kernel_copy(gc_step_kernel(stage->step, KERNEL));
  Scaling scaling = find_scaling(stage->step, stage->stored.is_signed);
  GcWeighting *weighting = &convolution->weighting;
  int alpha = gc_stage_int(stage, ALPHA);

  gc_stage_use_common_params(stage);
  if (gc_stage_int(stage, FLIP))
    gc_kernel_flip(kernel);
  if (!stage->input.alpha)
    alpha = SEPARATE;
  else if (alpha == AUTO)
    alpha = gc_kernel_is_blur(kernel) ? WEIGHTED : KEEP;

  *weighting = alpha == WEIGHTED ? gc_weighting_mean(&stage->input, stage->border, stage->linear)
                                 : gc_weighting_lanes(stage->border, stage->linear);
  if (alpha == KEEP)
    weighting->alpha = GC_ALPHA_KEEP;
  if (!gc_is_grey(&stage->input))
    weighting->channels = (unsigned)gc_stage_int(stage, CHANNELS);
  weighting->gain = (float)(scaling.sum / scaling.divisor);
  weighting->offset = (float)gc_stage_choose(stage, OFFSET, scaling.offset);
  gc_stage_choose(stage, DIVISOR, scaling.divisor);
  gc_convolution_set_kernel(convolution, stage, kernel,
                            1 / (alpha == WEIGHTED ? scaling.sum : scaling.divisor));
  stage->kept = GC_ALL_COLORS & ~weighting->channels;
  stage->margin_x = gc_convolution_margin_x(convolution);
  stage->margin_y = gc_convolution_margin_y(convolution);
}

const GcFilter gc_convolve_filter = {
    .name = "convolve",
    .label = N_("_Convolution..."),
    .category = GC_CATEGORY_BLUR,
    .needs_editor = TRUE,
    .blurb = N_("Apply a convolution kernel of any size up to 255x255"),
    .help =
        "Use it to sharpen, emboss, find edges or blur with weights of your own.\n\n"

        "Gives sum(m * c) / `divisor` + `offset`, for weights m and the pixels c under them. Rows "
        "run top to bottom as typed, and the kernel is not flipped, as in GIMP. Its origin is "
        "((w-1)/2, (h-1)/2), rounded down. Give `kernel` or `file`: see [Kernels](kernels.md).\n\n"
        "With no divisor, the sum S of the weights decides: S > 0 gives divisor S and offset 0, "
        "S < 0 gives -S and 1, and S within rounding of 0 gives 1 and 0.5. Signed data get no "
        "offset. A given offset always "
        "wins, and with a given divisor it defaults to 0.\n\n"
        "`alpha=weighted` gives alpha sum(m * a) / S and colour sum(m * a * c) / sum(m * a) * S / "
        "`divisor` + `offset`, or the source's colour where that alpha is 0. `auto` is `weighted` "
        "when S > 0 and no weight is negative, and `keep` otherwise. On a grey layer `channels` "
        "has no effect.",
    .example = "convolve kernel=emboss",
    GC_PARAMS(params),
    .n_positional = 9,
    .check = check,
    .prepare = prepare,
    .apply = gc_convolution_apply,
};
