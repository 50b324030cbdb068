/* A stage is a step made ready for one layer: what the kernels need, not what the user chose. */
#pragma once

#include "engine/api/step.h"

G_BEGIN_DECLS

/* A large card does a small band in a few waves of blocks, and is half idle in the last. Larger
 * bands pay for a filter whose work takes longer than the transfer of its pixels. */
#define GC_COSTLY_BAND_PIXELS (3 << 20)

/* What a filter needs to see at one time: parts of its input, which may be resized first. The
 * engine renders them in the layer's format, and measure() then studies them. */
typedef struct {
  int width, height; /* that the input is resized to */
  const GcRect *parts;
  int n_parts;
  bool with_values; /* what is found depends on the step's values too */
  GBytes *pixels;   /* the parts' packed rows, while they are studied */
} GcOverview;

struct GcStage {
  /* The filter's prepare() is given these... */
  const GcStep *step;
  GcFormat input;
  GcFormat stored;   /* the layer's, with any alpha that an earlier stage has added */
  int width, height; /* of its input */
  bool only_sizes;   /* nothing will be run, so `state` is not needed */

  /* ...and sets these as needed. */
  void *state;               /* the filter's own, from gc_stage_alloc() */
  int out_width, out_height; /* the input's, unless the filter has a `needs` */
  GcWindow windows[2];       /* with `needs`: what is kept of the input, in x and y */
  int margin_x, margin_y;    /* how far from an output pixel it reads */
  GcBorder border;
  bool linear;     /* the result's space, which starts as the input's */
  bool idle;       /* the stage would change nothing, and is not run */
  unsigned kept;   /* a mask of the colours that stay bit for bit */
  bool exact;      /* samples are copied, with no rounding through float */
  int band_pixels; /* smaller bands would be slower on the card */
  int band_rows;   /* lower bands would be slower on either back end */

  GcRect changes; /* nothing beyond it changes; it starts as the whole input */
  double seconds; /* of a core, for work that neither the size nor the margins tell of */

  char *refusal; /* why the picture is refused; the chain frees it */

  /* For a point step. */
  const float *table; /* passed to the function with each pixel; may be NULL */
  size_t table_bytes;
  bool per_channel; /* each colour comes from the same colour alone, and alpha stays */

  /* A filter that depends on the whole image first counts something in a pass of its own. */
  size_t n_counters;
  int measure_margin;
  bool measure_selection; /* over the selection, by its strength; else over the whole layer */
  GcOverview overview;    /* with no parts, for a filter that counts band by band */

  float opacity;
  bool mix_linear; /* the space in which opacity applies */
  GPtrArray *allocations;
  GBytes *counters; /* once measured */
  GcValue *chosen;  /* for each parameter, from gc_stage_choose(); or NULL */
};

/* Zeroed memory that lives as long as the stage. */
void *gc_stage_alloc(GcStage *stage, size_t bytes);

/* Asks for @overview, from which measure() will make @bytes of results. */
void gc_stage_ask_overview(GcStage *stage, GcOverview overview, size_t bytes);

/* Where part @index lies in the overview's pixels. For `n_parts`, that is their size. */
size_t gc_stage_overview_offset(const GcStage *stage, int index);

/* Part @index, in the host's memory: see `fetch` in run.h. */
GcView gc_stage_overview(const GcStage *stage, int index);

/* Records and returns the @number that stood for "automatic", for a dialog to show. */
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
