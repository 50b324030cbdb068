/* A stage is a step made ready for one layer: what the kernels need, not what the user chose. */
#pragma once

#include "engine/api/step.h"
#include "engine/base/view.h"

G_BEGIN_DECLS

/* A large card does a small band in a few waves of blocks, and is half idle in the last. That
 * matters for a filter that takes longer than its pixels take to travel. */
#define GC_COSTLY_BAND_PIXELS (3 << 20)

struct GcStage {
  /* The filter's prepare() is given these... */
  const GcStep *step;
  GcFormat input;
  GcFormat stored;   /* the layer's, which the first stage has for its input */
  int width, height; /* of its input */
  bool only_sizes;   /* nothing will be run, so it need not make its state */

  /* ...and sets those of these that it needs. */
  void *state;               /* the filter's own, from gc_stage_alloc() */
  int out_width, out_height; /* They start as the input's. Others take a `needs` in the filter. */
  GcWindow windows[2];       /* for such a filter: what it keeps of the input, across and down */
  int margin_x, margin_y;    /* how far from an output pixel it reads */
  GcBorder border;
  bool linear;     /* the space that it gives its result in. It starts as the input's. */
  bool idle;       /* it would change nothing, and is not run */
  unsigned kept;   /* a mask of the colours that stay bit for bit */
  bool exact;      /* it copies samples at their own depth, with no rounding through float */
  int band_pixels; /* on the card, smaller bands would cost it time */

  char *refusal; /* why it cannot work on a picture of this size; the chain frees it */

  /* For a point step. */
  const float *table; /* what its function gets with each pixel; it may be NULL */
  size_t table_bytes;
  bool per_channel; /* each colour comes from the same colour alone, and alpha stays */

  /* A filter that depends on the whole image first counts something in a pass of its own. */
  size_t n_counters;
  int measure_margin;
  bool measure_selection; /* over the selection, by its strength; else over the whole layer */

  float opacity;
  bool mix_linear; /* the space in which that applies */
  GPtrArray *allocations;
  GBytes *counters; /* once measured */
  GcValue *chosen;  /* for each parameter, from gc_stage_choose(); or NULL */
};

/* Zeroed memory that lives as long as the stage. */
void *gc_stage_alloc(GcStage *stage, size_t bytes);

/* Says which number stood for "automatic", so that a dialog can show it. Returns that number. */
double gc_stage_choose(GcStage *stage, int index, double number);

#define gc_stage_new_state(stage, Type)                                                            \
  ((Type *)((stage)->state = gc_stage_alloc(stage, sizeof(Type))))

static inline const GcValue *gc_stage_value(const GcStage *stage, int index) {
  return &stage->step->values[index];
}

static inline double gc_stage_number(const GcStage *stage, int index) {
  return gc_stage_value(stage, index)->number;
}

static inline int gc_stage_int(const GcStage *stage, int index) {
  return (int)gc_stage_number(stage, index);
}

/* @rect with margins, under the stage's border. */
static inline GcRect gc_stage_grow(const GcStage *stage, GcRect rect, int margin_x, int margin_y) {
  return gc_region_grow(rect, margin_x, margin_y, stage->border == GC_BORDER_WRAP, stage->width,
                        stage->height);
}

G_END_DECLS
