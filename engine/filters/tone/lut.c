#include "engine/filters/tone/lut.h"

#include "engine/filters/common.h"
#include "engine/tables/lut.h"

enum { FILE_NAME };

static const GcParam params[] = {
    [FILE_NAME] = {.name = "file",
                   .label = N_("File"),
                   .help = N_("The look-up table: a .cube file, or a Hald image"),
                   .type = GC_PARAM_TABLE,
                   .reader = &gc_lut_reader,
                   .required = TRUE},
    GC_CHANNELS_PARAM,
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static GcLutGrid make_grid(const GcLutAxes *axes) {
  GcLutGrid grid = {.size = axes->size};

  for (int c = 0; c < 3; c++) {
    grid.low[c] = axes->low[c];
    grid.gain[c] = 1 / (axes->high[c] - axes->low[c]);
  }
  return grid;
}

static void prepare(GcStage *stage) {
  const GcLutHeader *header =
      g_bytes_get_data(gc_stage_value(stage, FILE_NAME)->asset->bytes, NULL);

  *gc_stage_new_state(stage, GcLut) = (GcLut){make_grid(&header->curves), make_grid(&header->cube),
                                              gc_is_grey(&stage->input), stage->input.space};
  gc_stage_use_common_params(stage);
  stage->per_channel = header->cube.size == 0 || gc_is_grey(&stage->input);
  stage->table = (const float *)(header + 1);
  stage->table_bytes = gc_lut_count(header) * 3 * sizeof(float);
}

const GcFilter gc_lut_filter = {
    .name = "lut",
    .label = N_("Look-up Table..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Change the colours through a LUT"),
    .help =
        "Use it to apply a film's look, or a colour grade that another program made.\n\n"

        "A look-up table (LUT) lists what some colours become; [its file](files.md#look-up-tables) "
        "is a `.cube` or a Hald image. Between its points a 3D table is interpolated "
        "tetrahedrally, and a 1D one linearly. Colours outside its domain count as the nearest "
        "inside. A grey layer takes the luma of the result. Alpha stays as it is.",
    .example = "lut file=warm.cube",
    GC_PARAMS(params),
    .n_positional = 4,
    .prepare = prepare,
    .sets_tones = TRUE,
    .apply = gc_point_apply,
    .point = &gc_lut_map,
};
