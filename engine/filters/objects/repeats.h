/* Regular structure, such as a fence or a horizon, which patches are too small to see. It shows in
 * the offsets at which the rim of a hole repeats (after He and Sun 2012). If the rim repeats well,
 * the hole is matched by the same offsets. */
#pragma once

#include "engine/filters/objects/patches.h"

G_BEGIN_DECLS

/* The offsets are cut into so many squares each way, and the best of each is a candidate. */
#define GC_REPEAT_SQUARES 12
/* The error, in 1024ths, above which the rim does not repeat. */
#define GC_REPEAT_MOST_ERROR 200

/* The step in brightness between two known pixels on the rim, which the light hardly changes. */
typedef struct {
  int x, y, dx, dy, step;
} GcProbe;

typedef struct {
  GcPatchLevel level;
  GcRect offsets;
  int rim, shortest, n_probes;
  uint32_t seed;
  GcProbe *probes;
  int32_t *errors; /* for each offset */
  GcMatch *candidates;
} GcRepeating;

GC_INLINE int gc_repeats_step(const GcPatchLevel *level, int x, int y, int dx, int dy) {
  return gc_look_at(level, x + dx, y + dy)->lanes[0] - gc_look_at(level, x, y)->lanes[0];
}

GC_INLINE bool gc_repeats_are_known(const GcPatchLevel *level, int x, int y, int dx, int dy) {
  return gc_is_kind(level, x, y, GC_KNOWN) && gc_is_kind(level, x + dx, y + dy, GC_KNOWN);
}

/* For each probe: the largest of three steps, since those are the structure. One that finds no
 * place has no step, and counts for nothing. */
GC_INLINE void gc_repeats_probe(const GcRepeating *s, int x, G_GNUC_UNUSED int y) {
  const GcPatchLevel *level = &s->level;
  const GcRect near = {level->box.x - s->rim, level->box.y - s->rim, level->box.w + 2 * s->rim,
                       level->box.h + 2 * s->rim};
  GcProbe best = {0, 0, 0, 0, 0};

  for (int attempt = 0, n_found = 0; attempt < 400 && n_found < 3; attempt++) {
    const uint32_t across = gc_hash(s->seed, x, 2 * attempt);
    const uint32_t down = gc_hash(s->seed, x, 2 * attempt + 1);
    GcProbe p = {near.x + (int)(across >> 8) % near.w, near.y + (int)(down >> 8) % near.h,
                 (int)(across & 255) % 9 - 4, (int)(down & 255) % 9 - 4, 0};
    bool is_on_rim = false;

    for (int i = 0; i < 9; i++)
      is_on_rim |=
          gc_is_kind(level, p.x + (i % 3 - 1) * s->rim, p.y + (i / 3 - 1) * s->rim, GC_HOLE);
    if (!is_on_rim || !gc_repeats_are_known(level, p.x, p.y, p.dx, p.dy))
      continue;
    p.step = gc_repeats_step(level, p.x, p.y, p.dx, p.dy);
    if (n_found++ == 0 || abs(p.step) > abs(best.step))
      best = p;
  }
  s->probes[x] = best;
}
GC_LOOP(gc_repeats_probe, GcRepeating);

/* Fourth powers, so that a few steps that are missing outweigh many that are a little off. */
GC_INLINE int64_t gc_repeats_power(int64_t square) {
  return (square >> 3) * (square >> 3);
}

/* For each offset. A short one would fill the hole with streaks. A probe that lands on no known
 * pixels counts as wrong, but for less. Its shade must match too, or any edge passes for any other.
 */
GC_INLINE void gc_repeats_rate(const GcRepeating *s, int x, int y) {
  int64_t error = 1024, energy = 1024;

  for (int i = 0; i < s->n_probes && MAX(abs(x), abs(y)) > s->shortest; i++) {
    const GcProbe p = s->probes[i];
    const bool lands = gc_repeats_are_known(&s->level, p.x + x, p.y + y, p.dx, p.dy);
    const int64_t own = p.step;
    const int64_t step = lands ? gc_repeats_step(&s->level, p.x + x, p.y + y, p.dx, p.dy) : 0;
    const int64_t shade = lands ? gc_look_at(&s->level, p.x + x, p.y + y)->lanes[0] -
                                      gc_look_at(&s->level, p.x, p.y)->lanes[0]
                                : 0;

    error += gc_repeats_power((step - own) * (step - own) + shade * shade) >> !lands;
    energy += gc_repeats_power(step * step + own * own) >> !lands;
  }
  /* A scene changes less along the ground than upwards. */
  s->errors[gc_rect_index(s->offsets, x, y)] = (int32_t)MIN(error / (energy / 1024), 1 << 20) *
                                               (4 + (y != 0) + 3 * abs(y) / (abs(x) + abs(y) + 1)) /
                                               4;
}
GC_LOOP(gc_repeats_rate, GcRepeating);

/* For each square of offsets. */
GC_INLINE void gc_repeats_nominate(const GcRepeating *s, int x, int y) {
  const GcRect all = s->offsets;
  GcMatch best = {0, 0, GC_REPEAT_MOST_ERROR};

  for (int j = y * all.h / GC_REPEAT_SQUARES; j < (y + 1) * all.h / GC_REPEAT_SQUARES; j++) {
    for (int i = x * all.w / GC_REPEAT_SQUARES; i < (x + 1) * all.w / GC_REPEAT_SQUARES; i++) {
      const GcMatch match = {(int16_t)(all.x + i), (int16_t)(all.y + j), s->errors[j * all.w + i]};

      if (match.cost < best.cost)
        best = match;
    }
  }
  s->candidates[y * GC_REPEAT_SQUARES + x] = best;
}
GC_LOOP(gc_repeats_nominate, GcRepeating);

/* For each corner: the best candidate that leads to a source, or failing that a multiple of one.
 * Where one is very good, a middling one is another thing that happens to be alike. */
GC_INLINE void gc_repeats_take(const GcRepeating *s, int x, int y) {
  const int n = GC_REPEAT_SQUARES * GC_REPEAT_SQUARES;
  GcMatch *match = &s->level.matches[gc_rect_index(s->level.corners, x, y)];
  int32_t least = match->cost < 0 ? 0 : GC_REPEAT_MOST_ERROR;

  for (int i = 0; i < n; i++)
    least = MIN(least, 3 * s->candidates[i].cost + 40);
  for (int i = 0; i < 3 * n; i++) {
    const GcMatch candidate = s->candidates[i % n];
    const int times = 1 + i / n, error = candidate.cost * (1 + times) / 2 + 10 * (times - 1);
    const GcMatch repeat = {(int16_t)(times * candidate.dx), (int16_t)(times * candidate.dy), 0};

    if (error < least && gc_is_source(&s->level, x + repeat.dx, y + repeat.dy)) {
      least = error;
      *match = repeat;
    }
  }
}
GC_LOOP(gc_repeats_take, GcRepeating);

/* How far to look beyond a box's @side, so that a whole hole and its rim can be moved clear. */
static inline int gc_repeats_reach(int side, int thickness) {
  return MIN(side, 2 * thickness) + thickness / 2;
}

/* Whether the pyramid's @level is the one for this, with holes of @thickness at its first. */
bool gc_repeats_suit(int thickness, int level);

/* Replaces the matches of @level if its rim repeats. */
void gc_repeats_adopt(GcRun *run, const GcPatchLevel *level, int thickness, uint32_t seed);

G_END_DECLS
