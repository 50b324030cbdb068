#include "engine/filters/common.h"

const GcChoice gc_border_choices[] = {{"extend", N_("Extend")},
                                      {"mirror", N_("Mirror")},
                                      {"wrap", N_("Wrap")},
                                      {"transparent", N_("Transparent")},
                                      {NULL, NULL}};

const GcChoice gc_space_choices[] = {{"linear", N_("Linear light")},
                                     {"perceptual", N_("Perceptual")},
                                     {"stored", N_("As stored")},
                                     {NULL, NULL}};

const GcChoice gc_shape_choices[] = {
    {"circle", N_("Circle")}, {"square", N_("Square")}, {NULL, NULL}};

void gc_stage_use_common_params(GcStage *stage) {
  int border = gc_filter_find_param(stage->step->filter, "border");
  int space = gc_filter_find_param(stage->step->filter, "space");
  int channels = gc_filter_find_param(stage->step->filter, "channels");

  if (border >= 0)
    stage->border = gc_stage_int(stage, border);
  if (space >= 0)
    stage->linear = gc_step_works_in_linear(stage->step, stage->stored.linear);
  if (channels >= 0 && !gc_is_grey(&stage->input))
    stage->kept = GC_ALL_COLORS & ~(unsigned)gc_stage_int(stage, channels);
}

void gc_points_run(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                   GcRect rect) {
  bool tabulated = in->format.type == GC_U8 && out->format.type == GC_U8;
  GcByteTables tables = {0};

  for (int i = 0; i < points->n; i++)
    tabulated &= points->stages[i]->per_channel;
  if (!tabulated) {
    run->ops->points(run, points, in, out, rect);
  } else {
    if (gc_run_is_live(run))
      gc_cpu_tabulate(points, &in->format, &tables);
    run->ops->look_up(run, &tables, in, out, rect);
  }
}

void gc_point_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                    GcRect rect) {
  gc_points_run(run, &(GcPoints){{stage}, 1}, in, out, rect);
}

const GcKernel *gc_step_kernel(const GcStep *step, int index) {
  return step->values[index].set ? step->values[index].kernel : step->values[index + 1].kernel;
}

gboolean gc_step_check_one_kernel(const GcStep *step, int index, GError **error) {
  if (step->values[index].set && step->values[index + 1].set)
    return gc_fail(error, GC_ERROR_INPUT, _("give kernel or file, not both"));
  return TRUE;
}
