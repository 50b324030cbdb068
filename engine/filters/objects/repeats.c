#include "engine/filters/objects/repeats.h"

/* Patches span a thinner hole by themselves. In a thicker one there would be too many offsets. */
enum { LEAST_THICKNESS = 20, MOST_THICKNESS = 64, MAX_PROBES = 2048 };

bool gc_repeats_suit(int thickness, int level) {
  return thickness >= LEAST_THICKNESS && thickness >> level <= MOST_THICKNESS &&
         (level == 0 || thickness >> (level - 1) > MOST_THICKNESS);
}

void gc_repeats_adopt(GcRun *run, const GcPatchLevel *level, int thickness, uint32_t seed) {
  const size_t used = run->used;
  const int across = gc_repeats_reach(level->box.w, thickness);
  const int down = gc_repeats_reach(level->box.h, thickness);
  const GcRect squares = {0, 0, GC_REPEAT_SQUARES, GC_REPEAT_SQUARES};
  GcRepeating s = {.level = *level,
                   .offsets = {-across, -down, 2 * across + 1, 2 * down + 1},
                   .rim = MAX(thickness / 6, 4),
                   .shortest = thickness * 2 / 5,
                   .n_probes = MIN(12 * (level->box.w + level->box.h), MAX_PROBES),
                   .seed = seed};

  s.probes = gc_run_array(run, GcProbe, s.n_probes);
  s.errors = gc_run_array(run, int32_t, gc_rect_area(s.offsets));
  s.candidates = gc_run_array(run, GcMatch, gc_rect_area(squares));
  gc_loop_run(run, &gc_repeats_probe_loop, (GcRect){0, 0, s.n_probes, 1}, 2000, &s);
  gc_loop_run(run, &gc_repeats_rate_loop, s.offsets, 40 * s.n_probes, &s);
  gc_loop_run(run, &gc_repeats_nominate_loop, squares, 1e4, &s);
  gc_loop_run(run, &gc_repeats_take_loop, level->corners, 5000, &s);
  run->used = used;
}
