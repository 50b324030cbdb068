#include "engine/filters/tone/color-matrix.h"

#include "engine/filters/common.h"

enum { MATRIX };

static const GcParam params[] = {
    [MATRIX] =
        {.name = "matrix",
         .label = N_("Matrix"),
         .help = N_(
             "Each row makes one new colour from the old red, green and blue, and adds an offset"),
         .type = GC_PARAM_MATRIX,
         .default_text = "1 0 0; 0 1 0; 0 0 1"},
    GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,
};

static gboolean check(const GcStep *step, GError **error) {
  const GcKernel *matrix = step->values[MATRIX].kernel;

  return ((!matrix->has_divisor || matrix->divisor == 1) &&
          (!matrix->has_offset || matrix->offset == 0)) ||
         gc_fail(
             error, GC_ERROR_INPUT,
             _("a matrix takes no divisor or offset of its own; offsets go in a fourth column"));
}

static void prepare(GcStage *stage) {
  GcColorMatrix *m = gc_stage_new_state(stage, GcColorMatrix);
  const GcKernel *matrix = gc_stage_value(stage, MATRIX)->kernel;

  gc_stage_use_common_params(stage);
  for (int column = 0; column < matrix->width; column++) {
    for (int row = 0; row < 3; row++)
      m->columns[column][row] = (float)matrix->weights[row * matrix->width + column];
    if (gc_is_grey(&stage->input))
      m->columns[column] = gc_splat(gc_luma(&stage->input.space, m->columns[column]));
  }
}

const GcFilter gc_color_matrix_filter = {
    .name = "color-matrix",
    .label = N_("Colour Matri_x..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Mix the colours through a matrix"),
    .help =
        "Use it to tint a picture, swap its channels or correct a camera's colours.\n\n"

        "Multiplies each pixel's red, green and blue by a 3x3 matrix. A fourth column holds "
        "offsets, where 1 is white. A grey layer takes the luminance of the result. Alpha stays "
        "as it is.",
    .example = "color-matrix matrix='0.5 0.7 0.1; 0.3 0.55 0.1; 0.15 0.3 0.1'",
    GC_PARAMS(params),
    .n_positional = 2,
    .check = check,
    .prepare = prepare,
    .apply = gc_point_apply,
    .point = &gc_color_matrix_map,
};
