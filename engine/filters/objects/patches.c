#include "engine/filters/objects/patches.h"

#include "engine/filters/objects/repeats.h"

enum { MAX_LEVELS = 16 };
/* The thickness of the holes at the last level, and at any level that counts as coarse. */
enum { LAST_THICKNESS = 24, COARSE_THICKNESS = 64 };

static GcPatchLevel new_level(GcRun *run, GcRect all, GcRect box) {
  const GcRect touching = {box.x - GC_PATCH + 1, box.y - GC_PATCH + 1, box.w + GC_PATCH - 1,
                           box.h + GC_PATCH - 1};
  GcPatchLevel level = {.all = all, .box = box};

  level.corners =
      gc_rect_intersect(touching, (GcRect){0, 0, all.w - GC_PATCH + 1, all.h - GC_PATCH + 1});
  level.looks = gc_run_array(run, GcLook, gc_rect_area(all));
  level.kinds = gc_run_array(run, uint8_t, gc_rect_area(all));
  level.depths = gc_run_array(run, uint8_t, gc_rect_area(all));
  level.sources = gc_run_array(run, uint8_t, gc_rect_area(all));
  level.matches = gc_run_array(run, GcMatch, gc_rect_area(level.corners));
  return level;
}

static GcPatchLevel first_level(GcRun *run, const GcFilling *f) {
  const GcPatchLevel level =
      new_level(run, (GcRect){0, 0, f->window.w, f->window.h},
                (GcRect){f->box.x - f->window.x, f->box.y - f->window.y, f->box.w, f->box.h});

  gc_loop_run(run, &gc_patches_look_loop, level.all, 100,
              &(GcLooking){level, f->picture, f->window, f->holes, f->black,
                           GC_LOOK_WHITE / (f->white - f->black)});
  gc_loop_run(run, &gc_patches_feel_loop, level.all, 40, &level);
  return level;
}

static GcPatchLevel next_level(GcRun *run, const GcPatchLevel *fine) {
  const GcPatchLevel coarse = new_level(run, gc_rect_halve(fine->all), gc_rect_halve(fine->box));

  gc_loop_run(run, &gc_patches_shrink_loop, coarse.all, 60, &(GcPatchLevels){*fine, coarse});
  return coarse;
}

/* Searches come in pairs, so that a level's matches end in the array where they began. */
static void search(GcRun *run, GcSearching *s, int jump, int radius) {
  GcMatch *old = s->level.matches;

  s->jump = jump;
  s->radius = MIN(radius, INT16_MAX);
  s->seed = gc_hash(s->seed, 1, 0);
  gc_loop_run(run, &gc_patches_search_loop, s->level.corners, 8000, s);
  s->level.matches = s->next;
  s->next = old;
}

static int everywhere(const GcSearching *s) {
  return MAX(s->level.all.w, s->level.all.h) / 2;
}

static void vote(GcRun *run, const GcSearching *s) {
  gc_loop_run(run, &gc_patches_vote_loop, s->level.box, 1500, s);
}

static void set_front(GcSearching *s, int front) {
  s->front = front;
  for (int depth = 0, trust = 255; depth <= GC_MAX_DEPTH + 1; depth++, trust = trust * 9 / 10)
    s->trust[depth] = (uint8_t)(front == 0 ? 1 : depth < front ? trust : 0);
}

/* The first guess grows inwards from the rim, so that lines run on into the hole. */
static void peel(GcRun *run, GcSearching *s) {
  for (int front = 1; front <= MIN(s->thickness * 2 / 3, GC_MAX_DEPTH); front++) {
    set_front(s, front);
    for (int jump = 8; jump > 0; jump /= 2)
      search(run, s, jump, everywhere(s));
    vote(run, s);
  }
}

/* A coarse level decides what goes where, and is cheap. A fine one only mends the seams. */
static void improve(GcRun *run, GcSearching *s) {
  const bool is_coarse = s->thickness <= COARSE_THICKNESS;

  set_front(s, is_coarse ? GC_MAX_DEPTH + 1 : 0);
  for (int i = 0; i < (is_coarse ? 4 : 3); i++) {
    vote(run, s);
    search(run, s, is_coarse ? 4 : 2, is_coarse ? everywhere(s) : 4);
    search(run, s, 1, is_coarse ? 4 : 1);
  }
}

GcPatchLevel gc_patches_match(GcRun *run, const GcFilling *f) {
  GcPatchLevel levels[MAX_LEVELS + 1] = {first_level(run, f)};
  GcMatch *spare = gc_run_array(run, GcMatch, gc_rect_area(levels[0].corners));
  int n = 1;

  for (; n < MAX_LEVELS && f->thickness >> (n - 1) > LAST_THICKNESS &&
         MIN(levels[n - 1].all.w, levels[n - 1].all.h) >= 6 * GC_PATCH;
       n++)
    levels[n] = next_level(run, &levels[n - 1]);
  for (int i = n - 1; i >= 0 && levels[0].corners.w > 0; i--) {
    GcSearching s = {levels[i], spare, gc_hash(f->seed, f->box.x + i, f->box.y),
                     .thickness = MAX(f->thickness >> i, GC_PATCH), .is_refining = i < n - 1};

    gc_loop_run(run, &gc_patches_survey_loop, s.level.all, 100, &s.level);
    gc_loop_run(run, &gc_patches_inherit_loop, s.level.corners, 60,
                &(GcPatchLevels){s.level, levels[i + 1]});
    if (!s.is_refining)
      peel(run, &s);
    if (gc_repeats_suit(f->thickness, i))
      gc_repeats_adopt(run, &s.level, s.thickness, s.seed);
    improve(run, &s);
  }
  return levels[0];
}
