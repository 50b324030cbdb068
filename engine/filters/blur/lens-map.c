#include "engine/filters/blur/lens-map.h"

#include "engine/filters/blur/aperture.h"

enum { LEVELS = 256 };

typedef struct {
  GcView map;
  GcLensLevel levels[LEVELS];
  int16_t *chords;
} LensMap;

/* @far runs from 0 for sharp to 1, and is 2^-d at the depth d. */
static GcLensLevel describe_level(double far, GcMapKind kind, int reach) {
  const double depth =
      kind == GC_MAP_OF_SUBJECT ? 0 : MIN(-log2(MAX(far, 1e-9)), GC_LENS_DEPTHS - 1);
  GcLensLevel level = {.blurred = reach == 0                  ? 0
                                  : kind == GC_MAP_OF_SUBJECT ? (float)far
                                                              : 1,
                       .reach = reach};

  for (int d = 0; d < GC_LENS_DEPTHS; d++) {
    level.shares[d] = level.blurred > 0 ? (float)MAX(1 - fabs(depth - d), 0) : 0;
    level.weights[d] = (float)pow(MIN(ldexp(far, d), 1), 4);
  }
  return level;
}

/* A bit for each depth that some pixel of @tile needs. */
static unsigned find_depths(const LensMap *m, GcRect tile) {
  bool occurs[LEVELS] = {false};
  unsigned depths = 0;

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    const guint8 *levels = (const guint8 *)gc_view_row(&m->map, y);

    for (int x = tile.x; x < tile.x + tile.w; x++)
      occurs[levels[x]] = true;
  }
  for (int i = 0; i < LEVELS; i++)
    for (int d = 0; d < GC_LENS_DEPTHS && occurs[i]; d++)
      depths |= (unsigned)(m->levels[i].shares[d] > 0) << d;
  return depths;
}

void gc_lens_map_prepare(GcStage *stage, int index, GcMapKind kind) {
  LensMap *m = gc_stage_new_state(stage, LensMap);
  const int reach = (int)gc_stage_aperture(stage, 1).radius;

  stage->margin_x = stage->margin_y = reach;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
  m->map = gc_stage_mask(stage, index);
  if (!m->map.data)
    return;

  int16_t *chords = m->chords =
      gc_stage_alloc(stage, sizeof *chords * 2 * LEVELS * (size_t)(2 * reach + 1));

  for (int i = 0; i < LEVELS; i++) {
    const double far = (kind == GC_MAP_OF_SUBJECT ? LEVELS - 1 - i : i) / (LEVELS - 1.0);
    const GcAperture aperture = gc_stage_aperture(stage, kind == GC_MAP_OF_SUBJECT ? 1 : far);

    m->levels[i] = describe_level(far, kind, (int)aperture.radius);
    for (int x = -reach; x <= reach; x++) {
      const GcChord chord = gc_aperture_chord(&aperture, x);

      *chords++ = (int16_t)chord.top;
      *chords++ = (int16_t)chord.bottom;
    }
  }
}

static void blur_tile(GcRun *run, GcLensMapping s, unsigned depths) {
  const size_t used = run->used;

  s.summed = gc_rect_pad(s.tile, s.reach);
  s.summed.h++;
  s.sums = gc_run_array(run, GcLensSum, gc_rect_area(s.summed));
  if (s.in.format.alpha)
    s.weights = gc_run_array(run, double, gc_rect_area(s.summed));
  s.totals = gc_run_array(run, GcVec, gc_rect_area(s.tile));
  s.total_weights = gc_run_array(run, float, gc_rect_area(s.tile));
  for (s.is_first = true; s.depth < GC_LENS_DEPTHS; s.depth++) {
    const GcRect all = s.summed;

    if (!(depths >> s.depth & 1))
      continue;
    gc_loop_run(run, &gc_lens_map_weigh_loop, (GcRect){all.x, all.y + 1, all.w, all.h - 1}, 150,
                &s);
    gc_loop_run(run, &gc_lens_map_add_up_loop, (GcRect){all.x, all.y, all.w, 1}, 20 * all.h, &s);
    gc_loop_run(run, &gc_lens_map_gather_loop, s.tile, 100 * s.reach, &s);
    s.is_first = false;
  }
  gc_loop_run(run, &gc_lens_map_divide_loop, s.tile, 150, &s);
  run->used = used;
}

void gc_lens_map_apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect) {
  const LensMap *m = stage->state;
  const int reach = stage->margin_x;
  /* A card has a thread for each column of a tile, and the CPU wants its sums in the cache. */
  const int width = run->ops->loop == gc_cpu_loop ? MAX(8 * reach, 256) + 1 : 8192;
  GcLensMapping s = {.in = *in,
                     .out = *out,
                     .reach = reach,
                     .reading = {stage->border, stage->linear, false},
                     .stops = gc_stage_highlight_stops(stage)};

  s.map = run->ops->fetch(run, &m->map, gc_stage_grow(stage, rect, reach, reach));
  s.levels = run->ops->table(run, m->levels, sizeof m->levels);
  s.chords =
      run->ops->table(run, m->chords, sizeof *m->chords * 2 * LEVELS * (size_t)(2 * reach + 1));
  for (int x = 0; x < rect.w && gc_run_checkpoint(run, (double)x / rect.w); x += width) {
    s.tile = gc_rect_intersect((GcRect){rect.x + x, rect.y, width, rect.h}, rect);
    blur_tile(run, s, run->dry ? 0 : find_depths(m, s.tile));
  }
}
