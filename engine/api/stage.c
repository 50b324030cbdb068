#include "engine/api/stage.h"

void *gc_stage_alloc(GcStage *stage, size_t bytes) {
  void *memory = g_malloc0(bytes);

  g_ptr_array_add(stage->allocations, memory);
  return memory;
}

void gc_stage_ask_overview(GcStage *stage, GcOverview overview, size_t bytes) {
  stage->overview = overview;
  stage->n_counters = gc_align(bytes, sizeof(guint64)) / sizeof(guint64);
}

size_t gc_stage_overview_offset(const GcStage *stage, int index) {
  size_t pixels = 0;

  for (const GcRect *part = stage->overview.parts; part < stage->overview.parts + index; part++)
    pixels += (size_t)part->w * (size_t)part->h;
  return pixels * gc_pixel_bytes(&stage->stored);
}

GcView gc_stage_overview(const GcStage *stage, int index) {
  const GcOverview *overview = &stage->overview;
  char *pixels = (char *)g_bytes_get_data(overview->pixels, NULL);

  return (GcView){pixels + gc_stage_overview_offset(stage, index),
                  (size_t)overview->parts[index].w * gc_pixel_bytes(&stage->stored),
                  overview->parts[index],
                  overview->width,
                  overview->height,
                  stage->stored};
}

double gc_stage_choose(GcStage *stage, int index, double number) {
  if (!stage->chosen)
    stage->chosen = gc_stage_alloc(stage, (size_t)stage->step->filter->n_params * sizeof(GcValue));
  stage->chosen[index] = (GcValue){.set = TRUE, .number = number};
  return number;
}
