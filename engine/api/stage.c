#include "engine/api/stage.h"

void *gc_stage_alloc(GcStage *stage, size_t bytes) {
  void *memory = g_malloc0(bytes);

  g_ptr_array_add(stage->allocations, memory);
  return memory;
}

double gc_stage_choose(GcStage *stage, int index, double number) {
  if (!stage->chosen)
    stage->chosen = gc_stage_alloc(stage, (size_t)stage->step->filter->n_params * sizeof(GcValue));
  stage->chosen[index] = (GcValue){.set = TRUE, .number = number};
  return number;
}
