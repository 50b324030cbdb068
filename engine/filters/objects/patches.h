/* Finding what to fill a hole with: PatchMatch (Barnes et al. 2009) over a pyramid, with a measure
 * of texture beside the colours (Newson et al. 2017).
 *
 * Each patch that touches a hole has a match: the offset to a patch of known pixels that looks like
 * it. Matches are improved, then the patches vote on the hole's pixels, and so on in turn. All of
 * it is in integers, so both back ends find the same. Coordinates count from the window's corner.
 */
#pragma once

#include "engine/filters/objects/holes.h"

#include <stdlib.h>

G_BEGIN_DECLS

#define GC_PATCH 8
/* The range of a look's lanes. */
#define GC_LOOK_WHITE 1400
#define GC_NO_MATCH INT32_MAX
#define GC_MAX_DEPTH 16

/* Brightness, two differences of colour, and texture. */
typedef struct __attribute__((aligned(8))) {
  int16_t lanes[4];
} GcLook;

/* A pixel of another group's hole, or one that is not a number, is of no use. */
typedef enum { GC_KNOWN, GC_HOLE, GC_USELESS } GcPixelKind;

typedef struct __attribute__((aligned(8))) {
  int16_t dx, dy;
  int32_t cost; /* GC_NO_MATCH if none has been found; negative for a patch that needs none */
} GcMatch;

typedef struct {
  GcRect all, box; /* the window, and the holes in it */
  GcRect corners;  /* the top left pixels of the patches that touch the box */
  GcLook *looks;
  uint8_t *kinds;
  uint8_t *depths;  /* how far a pixel is from a known one, up to GC_MAX_DEPTH */
  uint8_t *sources; /* whether the patch with this corner is all known */
  GcMatch *matches; /* for each of `corners` */
} GcPatchLevel;

GC_INLINE bool gc_is_kind(const GcPatchLevel *level, int x, int y, GcPixelKind kind) {
  return gc_rect_holds(level->all, x, y) && level->kinds[gc_rect_index(level->all, x, y)] == kind;
}

GC_INLINE GcLook *gc_look_at(const GcPatchLevel *level, int x, int y) {
  return level->looks + gc_rect_index(level->all, x, y);
}

GC_INLINE bool gc_is_source(const GcPatchLevel *level, int x, int y) {
  return gc_rect_holds(level->all, x, y) && level->sources[gc_rect_index(level->all, x, y)];
}

/* Perceptual colours, premultiplied. */
GC_INLINE GcVec gc_fill_read(const GcView *picture, GcRect window, int x, int y) {
  const GcReading reading = {GC_BORDER_EXTEND, false, true};

  return gc_read(picture, reading, window.x + x, window.y + y);
}

typedef struct {
  GcPatchLevel level;
  GcView picture;
  GcRect window;
  GcHoleSpans holes;
  float black, gain; /* bring the picture's values to 0..GC_LOOK_WHITE */
} GcLooking;

/* For each pixel of the first level. */
GC_INLINE void gc_patches_look(const GcLooking *s, int x, int y) {
  const GcVec p = gc_fill_read(&s->picture, s->window, x, y);
  const bool in_hole = gc_hole_index(s->holes, s->window.x + x, s->window.y + y) >= 0;
  const bool is_known = !in_hole && gc_is_finite(p[0] + p[1] + p[2] + p[3]);
  int v[3];

  for (int c = 0; c < 3; c++) {
    const float level = is_known ? (p[c] - s->black) * s->gain : GC_LOOK_WHITE / 2.f;

    v[c] = (int)CLAMP(level, 0, GC_LOOK_WHITE);
  }

  const int hidden = is_known ? (int)((1 - gc_saturate(p[3])) * (GC_LOOK_WHITE / 4.f)) : 0;
  const GcLook look = {{(int16_t)((v[0] + 2 * v[1] + v[2]) / 4), (int16_t)((v[0] - v[2]) / 2),
                        (int16_t)((2 * v[1] - v[0] - v[2]) / 4 + hidden), 0}};

  *gc_look_at(&s->level, x, y) = look;
  s->level.kinds[gc_rect_index(s->level.all, x, y)] = is_known ? GC_KNOWN
                                                      : in_hole && gc_rect_holds(s->level.box, x, y)
                                                          ? GC_HOLE
                                                          : GC_USELESS;
}
GC_LOOP(gc_patches_look, GcLooking);

/* For each pixel of the first level: its texture is its difference from its known neighbours. */
GC_INLINE void gc_patches_feel(const GcPatchLevel *level, int x, int y) {
  const int16_t *own = gc_look_at(level, x, y)->lanes;
  int sum = 0, n = 0;

  for (int i = 0; i < 4 && gc_is_kind(level, x, y, GC_KNOWN); i++) {
    const int column = x + (i == 0) - (i == 1), row = y + (i == 2) - (i == 3);

    if (gc_is_kind(level, column, row, GC_KNOWN)) {
      sum += abs(gc_look_at(level, column, row)->lanes[0] - own[0]);
      n++;
    }
  }
  gc_look_at(level, x, y)->lanes[3] = (int16_t)MIN(4 * sum / MAX(n, 1), GC_LOOK_WHITE);
}
GC_LOOP(gc_patches_feel, GcPatchLevel);

typedef struct {
  GcPatchLevel fine, coarse;
} GcPatchLevels;

/* For each coarse pixel. It is known only if all its fine ones are. */
GC_INLINE void gc_patches_shrink(const GcPatchLevels *s, int x, int y) {
  int sums[4] = {0, 0, 0, 0}, kind = GC_KNOWN;

  for (int i = 0; i < 4; i++) {
    const size_t fine = gc_rect_index(s->fine.all, MIN(2 * x + i % 2, s->fine.all.w - 1),
                                      MIN(2 * y + i / 2, s->fine.all.h - 1));

    if (kind != GC_HOLE && s->fine.kinds[fine] != GC_KNOWN)
      kind = s->fine.kinds[fine];
    for (int c = 0; c < 4; c++)
      sums[c] += s->fine.looks[fine].lanes[c];
  }
  for (int c = 0; c < 4; c++)
    gc_look_at(&s->coarse, x, y)->lanes[c] = (int16_t)((sums[c] + 2) >> 2);
  s->coarse.kinds[gc_rect_index(s->coarse.all, x, y)] = (uint8_t)kind;
}
GC_LOOP(gc_patches_shrink, GcPatchLevels);

/* The bits of the kinds that a patch holds. */
GC_INLINE unsigned gc_patch_kinds(const GcPatchLevel *level, int x, int y) {
  uint64_t all = 0;

  for (int row = y; row < y + GC_PATCH; row++) {
    uint64_t word;

    memcpy(&word, level->kinds + gc_rect_index(level->all, x, row), sizeof word);
    all |= word;
  }
  return (all & 0x0101010101010101u ? GC_HOLE : 0) | (all & 0x0202020202020202u ? GC_USELESS : 0);
}

/* For each pixel: whether it is a source's corner, and its depth along eight rays. */
GC_INLINE void gc_patches_survey(const GcPatchLevel *level, int x, int y) {
  const size_t at = gc_rect_index(level->all, x, y);
  int depth = level->kinds[at] == GC_USELESS ? GC_MAX_DEPTH + 1 : level->kinds[at] == GC_HOLE;

  for (int i = 0; depth > 0 && depth < GC_MAX_DEPTH; depth += i == 8, i = (i + 1) % 9)
    if (gc_is_kind(level, x + (i % 3 - 1) * depth, y + (i / 3 - 1) * depth, GC_KNOWN))
      break;
  level->depths[at] = (uint8_t)depth;
  level->sources[at] =
      x + GC_PATCH <= level->all.w && y + GC_PATCH <= level->all.h && !gc_patch_kinds(level, x, y);
}
GC_LOOP(gc_patches_survey, GcPatchLevel);

/* For each fine corner: the coarse match, at twice its length. Without a coarse level, none. */
GC_INLINE void gc_patches_inherit(const GcPatchLevels *s, int x, int y) {
  const GcRect corners = s->coarse.corners;
  GcMatch match = {0, 0, gc_patch_kinds(&s->fine, x, y) & GC_HOLE ? GC_NO_MATCH : -1};

  if (corners.w > 0 && match.cost > 0) {
    /* The coarse patch with the same centre. */
    const GcMatch coarse = s->coarse.matches[gc_rect_index(
        corners, CLAMP((x - GC_PATCH / 2) >> 1, corners.x, corners.x + corners.w - 1),
        CLAMP((y - GC_PATCH / 2) >> 1, corners.y, corners.y + corners.h - 1))];
    const GcMatch doubled = {(int16_t)(2 * coarse.dx), (int16_t)(2 * coarse.dy), 0};

    if (gc_is_source(&s->fine, x + doubled.dx, y + doubled.dy))
      match = doubled;
  }
  s->fine.matches[gc_rect_index(s->fine.corners, x, y)] = match;
}
GC_LOOP(gc_patches_inherit, GcPatchLevels);

typedef struct {
  GcPatchLevel level;
  GcMatch *next; /* the improved matches */
  uint32_t seed;
  int jump;      /* how far the neighbours lie whose matches are tried */
  int radius;    /* of the widest random try */
  int thickness; /* of the holes */
  /* At a coarse level, a pixel counts less the deeper it lies, and not at all from `front` on. At a
   * fine one, `front` is 0 and all count alike. */
  int front;
  uint8_t trust[GC_MAX_DEPTH + 2];
  bool is_refining; /* the level has inherited its matches */
} GcSearching;

/* Colours are compared pixel by pixel, but texture by its mean. Votes blur a hole, so any other
 * comparison would favour smooth sources. Without @weighs, all pixels count alike. */
GC_INLINE int64_t gc_patch_distance(const GcSearching *s, bool weighs, int x, int y, int dx,
                                    int dy) {
  int64_t squares = 0, texture = 0, total = 0;

  for (int row = y; row < y + GC_PATCH; row++) {
    const GcLook *a = gc_look_at(&s->level, x, row), *b = gc_look_at(&s->level, x + dx, row + dy);
    const uint8_t *depths = s->level.depths + gc_rect_index(s->level.all, x, row);

    for (int i = 0; i < GC_PATCH; i++) {
      const GcLook own = a[i], theirs = b[i];
      const int64_t weight = weighs ? s->trust[depths[i]] : 1;
      int32_t square = 0;

      for (int c = 0; c < 3; c++)
        square += (own.lanes[c] - theirs.lanes[c]) * (own.lanes[c] - theirs.lanes[c]);
      squares += weight * square;
      texture += weight * (own.lanes[3] - theirs.lanes[3]);
      total += weight;
    }
  }
  total = MAX(total, 1);
  return (squares + 3 * texture * texture / total) * GC_PATCH * GC_PATCH / total;
}

/* A far source costs more, since what is near is more likely to belong. So does a try that
 * @is_random, once the hole has its layout: whole pieces of the picture keep its detail. */
GC_INLINE void gc_patch_try(const GcSearching *s, int x, int y, int dx, int dy, bool is_random,
                            GcMatch *best) {
  if ((dx == best->dx && dy == best->dy) || MAX(abs(dx), abs(dy)) > INT16_MAX ||
      !gc_is_source(&s->level, x + dx, y + dy))
    return;

  const int64_t distance = s->front ? gc_patch_distance(s, true, x, y, dx, dy)
                                    : gc_patch_distance(s, false, x, y, dx, dy);
  const int handicap =
      MIN((abs(dx) + abs(dy)) * 16 / s->thickness, 256) + (is_random && s->is_refining ? 48 : 0);
  const int32_t cost = (int32_t)MIN((distance + 256) * (64 + handicap) >> 9, GC_NO_MATCH - 1);

  if (cost < best->cost) {
    best->dx = (int16_t)dx;
    best->dy = (int16_t)dy;
    best->cost = cost;
  }
}

/* For each corner. */
GC_INLINE void gc_patches_search(const GcSearching *s, int x, int y) {
  const GcRect corners = s->level.corners;
  const GcMatch old = s->level.matches[gc_rect_index(corners, x, y)];
  GcMatch best = {0, 0, old.cost < 0 ? -1 : GC_NO_MATCH};

  if (old.cost >= 0) {
    gc_patch_try(s, x, y, old.dx, old.dy, false, &best);
    for (int i = 0; i < 4; i++) {
      const int column = x + ((i == 0) - (i == 1)) * s->jump;
      const int row = y + ((i == 2) - (i == 3)) * s->jump;

      if (gc_rect_holds(corners, column, row)) {
        const GcMatch theirs = s->level.matches[gc_rect_index(corners, column, row)];

        gc_patch_try(s, x, y, theirs.dx, theirs.dy, false, &best);
      }
    }
    /* A patch without a match looks everywhere, until it has one. */
    for (int i = 0, radius = s->radius; i < 16 && radius > 0; i++) {
      const uint32_t dice = gc_hash(s->seed + (uint32_t)i, x, y);
      const int u = (int)(dice & 0xffff), v = (int)(dice >> 16);

      if (best.cost == GC_NO_MATCH) {
        gc_patch_try(s, x, y, (int)((int64_t)u * s->level.all.w >> 16) - x,
                     (int)((int64_t)v * s->level.all.h >> 16) - y, true, &best);
      } else {
        gc_patch_try(s, x, y, best.dx + u % (2 * radius + 1) - radius,
                     best.dy + v % (2 * radius + 1) - radius, true, &best);
        radius /= 2;
      }
    }
  }
  s->next[gc_rect_index(corners, x, y)] = best;
}
GC_LOOP(gc_patches_search, GcSearching);

/* The corners of the patches that hold a pixel, less those within @inset of their edge. */
GC_INLINE GcRect gc_patches_over(const GcPatchLevel *level, int x, int y, int inset) {
  const int right = level->corners.x + level->corners.w - 1;
  const int bottom = level->corners.y + level->corners.h - 1;
  const int left = CLAMP(x - GC_PATCH + 1 + inset, level->corners.x, right);
  const int top = CLAMP(y - GC_PATCH + 1 + inset, level->corners.y, bottom);
  const GcRect over = {left, top, CLAMP(x - inset, left, right) - left + 1,
                       CLAMP(y - inset, top, bottom) - top + 1};

  return over;
}

/* For each pixel of the box: the mean of what its patches' sources hold there. A patch nearer to
 * the rim has more weight. Sources are known pixels, which no vote changes. */
GC_INLINE void gc_patches_vote(const GcSearching *s, int x, int y) {
  const GcPatchLevel *level = &s->level;
  const GcRect over = gc_patches_over(level, x, y, 0);
  int32_t sums[4] = {0, 0, 0, 0}, total = 0;

  if (!gc_is_kind(level, x, y, GC_HOLE))
    return;
  for (int row = over.y; row < over.y + over.h; row++) {
    for (int column = over.x; column < over.x + over.w; column++) {
      const GcMatch match = level->matches[gc_rect_index(level->corners, column, row)];
      const uint8_t *middle =
          level->depths + gc_rect_index(level->all, column + GC_PATCH / 2, row + GC_PATCH / 2);
      const int weight = s->trust[middle[0]] + s->trust[middle[-1]] +
                         s->trust[middle[-level->all.w]] + s->trust[middle[-level->all.w - 1]];

      if (match.cost == GC_NO_MATCH)
        continue;

      const GcLook look = *gc_look_at(level, x + match.dx, y + match.dy);

      for (int c = 0; c < 4; c++)
        sums[c] += weight * (look.lanes[c] + GC_LOOK_WHITE);
      total += weight;
    }
  }
  for (int c = 0; c < 4 && total > 0; c++)
    gc_look_at(level, x, y)->lanes[c] = (int16_t)((sums[c] + total / 2) / total - GC_LOOK_WHITE);
}
GC_LOOP(gc_patches_vote, GcSearching);

/* A group of holes, and the part of the picture that it is filled from. */
typedef struct {
  GcView picture;
  GcRect window, box; /* in the picture's coordinates */
  GcHoleSpans holes;
  int thickness;
  float black, white; /* the range of the picture's perceptual values */
  uint32_t seed;
} GcFilling;

/* Returns the first level with its matches, in scratch memory. */
GcPatchLevel gc_patches_match(GcRun *run, const GcFilling *filling);

G_END_DECLS
