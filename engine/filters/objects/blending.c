#include "engine/filters/objects/blending.h"

enum { CYCLES = 6, SWEEPS = 2 };

static GcGrid new_grid(GcRun *run, GcRect rect, float rim_weight) {
  GcGrid grid = {.rect = rect, .rim_weight = rim_weight};

  grid.values = gc_run_array(run, GcVec, gc_rect_area(rect));
  grid.loads = gc_run_array(run, GcVec, gc_rect_area(rect));
  grid.kinds = gc_run_array(run, uint8_t, gc_rect_area(rect));
  return grid;
}

static void relax(GcRun *run, const GcGrid *grid) {
  const GcRect pairs = {0, grid->rect.y, gc_div_up(grid->rect.w, 2), grid->rect.h};

  for (int i = 0; i < 2 * SWEEPS; i++)
    gc_loop_run(run, &gc_grid_relax_loop, pairs, 60, &(GcRelaxing){*grid, i % 2});
}

/* A V-cycle. It ends at the grid on which holes of @thickness have vanished. */
static void improve(GcRun *run, const GcGrid *grid, int thickness) {
  const size_t used = run->used;

  relax(run, grid);
  if (thickness < 2)
    return;

  const GcGridPair pair = {*grid, new_grid(run, gc_rect_halve(grid->rect), 2)};

  gc_loop_run(run, &gc_grid_restrict_loop, pair.coarse.rect, 250, &pair);
  improve(run, &pair.coarse, thickness / 2);
  gc_loop_run(run, &gc_grid_correct_loop, grid->rect, 60, &pair);
  relax(run, grid);
  run->used = used;
}

void gc_blend_in(GcRun *run, const GcFilling *filling, const GcPatchLevel *level, GcVec *results) {
  const GcRect rect = gc_rect_intersect(gc_rect_pad(level->box, 1), level->all);
  GcBlending s = {*filling, *level, new_grid(run, rect, 1), .results = results};

  s.offsets = gc_run_array(run, GcMatch, gc_rect_area(rect));
  gc_loop_run(run, &gc_blend_copy_loop, rect, 300, &s);
  gc_loop_run(run, &gc_blend_load_loop, level->box, 800, &s);
  for (int i = 0; i < CYCLES; i++)
    improve(run, &s.grid, filling->thickness);
  gc_loop_run(run, &gc_blend_store_loop, level->box, 60, &s);
}
