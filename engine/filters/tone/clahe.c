#include "engine/filters/tone/clahe.h"

#include "engine/filters/common.h"

enum { TILES, CLIP };
enum { CELL = 64 };

static const GcParam params[] = {
    [TILES] = {.name = "tiles",
               .label = N_("Tiles"),
               .help =
                   N_("The number of tiles across and down. More tiles give more local contrast."),
               .type = GC_PARAM_INT,
               .default_text = "8",
               .min = 1,
               .max = 64,
               .slider_min = 1,
               .slider_max = 32},
    [CLIP] = {.name = "clip",
              .label = N_("Clip limit"),
              .help = N_("Limits how much contrast is raised. Lower values show less noise."),
              .type = GC_PARAM_NUMBER,
              .default_text = "2",
              .min = 0,
              .max = 256,
              .slider_min = 0,
              .slider_max = 10,
              .digits = 2},
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcClahe *c = gc_stage_new_state(stage, GcClahe);
  int tiles = gc_stage_int(stage, TILES);

  *c = (GcClahe){stage->input.space,
                 MIN(tiles, stage->width),
                 MIN(tiles, stage->height),
                 stage->width,
                 stage->height,
                 NULL};
  stage->linear = false;
  stage->n_counters = (size_t)c->tiles_x * (size_t)c->tiles_y * GC_CLAHE_BINS;
}

/* The end bins are half as wide as the others. */
static double bin_width(int bin) {
  return (bin == 0 || bin == GC_CLAHE_BINS - 1 ? 0.5 : 1.0) / (GC_CLAHE_BINS - 1);
}

/* The curve's slope is the histogram's density, cut off at @clip, plus what was cut off spread
 * evenly. */
static void make_curve(const guint64 *counts, double clip, float *curve) {
  double total = 0, spread = 1, slopes[GC_CLAHE_BINS], value = 0;

  for (int i = 0; i < GC_CLAHE_BINS; i++)
    total += (double)counts[i];
  for (int i = 0; i < GC_CLAHE_BINS; i++) {
    slopes[i] = total > 0 ? MIN((double)counts[i] / total / bin_width(i), clip) : 0;
    spread -= slopes[i] * bin_width(i);
  }
  for (int i = 1; i < GC_CLAHE_BINS; i++) {
    value += ((slopes[i - 1] + slopes[i]) / 2 + spread) / (GC_CLAHE_BINS - 1);
    curve[i] = (float)value;
  }
}

static void conclude(GcStage *stage, const guint64 *counters) {
  float *curves = gc_stage_alloc(stage, stage->n_counters * sizeof(float));

  for (size_t at = 0; at < stage->n_counters; at += GC_CLAHE_BINS)
    make_curve(counters + at, gc_stage_number(stage, CLIP), curves + at);
  ((GcClahe *)stage->state)->curves = curves;
}

static gboolean saturates(const GcStage *stage, const guint64 *counters) {
  double at_ends = 0, all = 0;

  for (size_t i = 0; i < stage->n_counters; i++) {
    size_t bin = i % GC_CLAHE_BINS;

    all += (double)counters[i];
    at_ends += bin == 0 || bin == GC_CLAHE_BINS - 1 ? (double)counters[i] : 0;
  }
  return at_ends > all / 2;
}

typedef struct {
  const GcClahe *clahe;
  const GcView *in;
  uint64_t *counters;
} Task;

/* How many of the @n positions from @start on lie in the same tile. */
static int run_in_tile(int start, int n, int tiles, int size) {
  int count = 1;

  while (count < n &&
         gc_clahe_tile(start + count, tiles, size) == gc_clahe_tile(start, tiles, size))
    count++;
  return count;
}

GC_VECTORISED static void measure_piece(const Task *task, GcRect piece) {
  const GcClahe c = *task->clahe;
  int tile = gc_clahe_tile(piece.y, c.tiles_y, c.height) * c.tiles_x +
             gc_clahe_tile(piece.x, c.tiles_x, c.width);
  uint32_t counts[GC_CLAHE_BINS] = {0}, votes[2];
  GcVec row[CELL];

  for (int y = piece.y; y < piece.y + piece.h; y++) {
    gc_cpu_read_row(task->in, gc_plain_reading(false), piece.x, y, piece.w, row);
    for (int x = 0; x < piece.w; x++) {
      int bin = gc_clahe_vote(&c, row[x], votes);

      counts[bin] += votes[0];
      counts[bin + 1] += votes[1];
    }
  }
  gc_cpu_add_counts(task->counters + (size_t)tile * GC_CLAHE_BINS, counts, GC_CLAHE_BINS);
}

static void measure_cell(const void *data, GcRect cell, G_GNUC_UNUSED void *scratch) {
  const GcClahe *c = ((const Task *)data)->clahe;

  for (GcRect piece = cell; piece.y < cell.y + cell.h; piece.y += piece.h) {
    piece.h = run_in_tile(piece.y, cell.y + cell.h - piece.y, c->tiles_y, c->height);
    for (piece.x = cell.x; piece.x < cell.x + cell.w; piece.x += piece.w) {
      piece.w = run_in_tile(piece.x, cell.x + cell.w - piece.x, c->tiles_x, c->width);
      measure_piece(data, piece);
    }
  }
}

static void measure(GcRun *run, const GcStage *stage, const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, GcRect rect, uint64_t *counters) {
  gc_cpu_for_tiles(run, rect, CELL, CELL, 0, measure_cell, &(Task){stage->state, in, counters});
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  GcClahe c = *(const GcClahe *)stage->state;

  c.curves = run->ops->table(run, c.curves, stage->n_counters * sizeof(float));
  gc_map_run(run, &gc_clahe_map, gc_map(in, NULL, NULL, out, rect, stage->linear), &c);
}

const GcFilter gc_clahe_filter = {
    .name = "clahe",
    .label = N_("Loc_al Contrast (CLAHE)..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Bring out detail by equalizing each part of the image"),
    .help =
        "Use it to bring out detail in the shadows and the highlights of one picture at once.\n\n"

        "Contrast-limited adaptive histogram equalization of the luma of perceptual values. The "
        "whole layer is cut into `tiles` x `tiles` parts. Each gets a curve from its histogram, "
        "weighted by alpha and cut off at `clip` times the height of a flat one, and each pixel "
        "blends the four nearest curves. `clip=0` changes nothing. Hue and alpha stay as they "
        "are, and a colour that would leave the range loses saturation instead.",
    .example = "clahe",
    GC_PARAMS(params),
    .n_positional = 2,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = saturates,
    .keeps_range = TRUE,
    .apply = apply,
    .measure = measure,
};
