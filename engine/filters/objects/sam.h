/* Segment Anything 2.1 (Ravi et al. 2024), for a still picture. Its encoder turns the picture into
 * an embedding, once. Its decoder turns that and the user's clicks into a mask.
 *
 * A token is a cell's channels, and a matrix has a row for each token. These are the loops that
 * move tokens between the products. Where nothing else is said, x is a channel and y a token. */
#pragma once

#include "engine/networks/matrices.h"
#include "engine/parts/loop.h"

G_BEGIN_DECLS

/* The picture is stretched to a square of this side, and the mask has a quarter of it. */
#define GC_SAM_SIDE 1024
#define GC_SAM_MASK_SIDE 256
#define GC_SAM_CHANNELS 256
#define GC_SAM_MAX_PROMPTS 64

/* In float16, on grids of 256, 128 and 64 cells a side. */
typedef struct {
  uint16_t fine[256 * 256 * 32], middle[128 * 128 * 64], coarse[64 * 64 * GC_SAM_CHANNELS];
  uint8_t picture[GC_SAM_SIDE * GC_SAM_SIDE][3]; /* that the encoder saw */
} GcSamEmbedding;

/* In the model's order. Padding follows the last prompt. */
typedef enum { GC_SAM_AWAY, GC_SAM_ON, GC_SAM_CORNER, GC_SAM_FAR_CORNER, GC_SAM_PADDING } GcSamKind;

typedef struct {
  struct {
    float x, y; /* as shares of the picture's sides */
    GcSamKind kind;
  } each[GC_SAM_MAX_PROMPTS + 3];
  int n;
} GcSamPrompts;

/* @picture has GC_SAM_SIDE pixels each way. */
void gc_sam_encode(GcRun *run, const GcView *picture, GcSamEmbedding *embedding);

/* Fills @logits, which are positive on the object. @reading counts from 0. */
void gc_sam_decode(GcRun *run, const GcSamEmbedding *embedding, const GcSamPrompts *prompts,
                   int reading, float *logits);

typedef struct {
  GcView from;
  GcSamEmbedding *to;
} GcSamLooking;

/* For each pixel. What is transparent is seen over grey. */
GC_INLINE void gc_sam_look(const GcSamLooking *s, int x, int y) {
  const GcVec p = gc_read(&s->from, gc_plain_reading(false), x, y);

  for (int c = 0; c < 3; c++)
    gc_store_sample(GC_U8, s->to->picture[y * GC_SAM_SIDE + x], (size_t)c,
                    0.5f + (gc_saturate(p[c]) - 0.5f) * gc_saturate(p[3]));
}
GC_LOOP(gc_sam_look, GcSamLooking);

#define GC_SAM_PATCH 7
#define GC_SAM_PATCH_VALUES (3 * GC_SAM_PATCH * GC_SAM_PATCH)

typedef struct {
  const GcSamEmbedding *from;
  float *to;
} GcSamPatching;

/* The pixels under each token of the first grid, scaled as ImageNet's are. */
GC_INLINE void gc_sam_patch(const GcSamPatching *s, int x, int y) {
  const int c = x / (GC_SAM_PATCH * GC_SAM_PATCH);
  const int column = y % 256 * 4 + x % GC_SAM_PATCH - GC_SAM_PATCH / 2;
  const int row = y / 256 * 4 + x / GC_SAM_PATCH % GC_SAM_PATCH - GC_SAM_PATCH / 2;
  const float mean = c == 0 ? 0.485f : c == 1 ? 0.456f : 0.406f;
  const float gain = c == 0 ? 1 / 0.229f : c == 1 ? 1 / 0.224f : 1 / 0.225f;

  s->to[y * GC_SAM_PATCH_VALUES + x] =
      (column | row) < 0
          ? 0
          : ((float)s->from->picture[row * GC_SAM_SIDE + column][c] * (1.f / 255) - mean) * gain;
}
GC_LOOP(gc_sam_patch, GcSamPatching);

/* Keys's cubic at @distance. @a is -0.5 for Catmull and Rom's, and -0.75 for PyTorch's. */
GC_INLINE float gc_cubic(float a, float distance) {
  const float d = fabsf(distance);

  return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
}

typedef struct {
  const float *background, *window; /* each channel's 7x7 and 8x8 */
  float *to;
} GcSamPlacing;

/* Each token of the first grid starts as its place: one table stretched, and one repeated. */
GC_INLINE void gc_sam_place(const GcSamPlacing *s, int x, int y) {
  const int column = y % 256, row = y / 256;
  const float u = ((float)column + 0.5f) * (7.f / 256) + 0.5f;
  const float v = ((float)row + 0.5f) * (7.f / 256) + 0.5f;
  float sum = s->window[x * 64 + row % 8 * 8 + column % 8];

  for (int tap = 0; tap < 16; tap++) {
    const int i = (int)u - 1 + tap % 4, j = (int)v - 1 + tap / 4;

    sum += gc_cubic(-0.75f, u - (float)i) * gc_cubic(-0.75f, v - (float)j) *
           s->background[x * 49 + CLAMP(j - 1, 0, 6) * 7 + CLAMP(i - 1, 0, 6)];
  }
  s->to[y * 96 + x] = sum;
}
GC_LOOP(gc_sam_place, GcSamPlacing);

/* A grid of `width` x `height` tokens, and the same window by window. */
typedef struct {
  const float *from;
  float *to;
  int channels, width, height, window;
} GcSamWindows;

/* Windows that reach beyond the grid get zeros there. */
GC_INLINE void gc_sam_to_windows(const GcSamWindows *s, int x, int y) {
  const int across = (s->width + s->window - 1) / s->window, window = y / (s->window * s->window);
  const int column = window % across * s->window + y % s->window;
  const int row = window / across * s->window + y / s->window % s->window;

  s->to[(ptrdiff_t)y * s->channels + x] = column < s->width && row < s->height
                                              ? s->from[(row * s->width + column) * s->channels + x]
                                              : 0;
}
GC_LOOP(gc_sam_to_windows, GcSamWindows);

GC_INLINE void gc_sam_from_windows(const GcSamWindows *s, int x, int y) {
  const int across = (s->width + s->window - 1) / s->window, column = y % s->width;
  const int row = y / s->width, window = row / s->window * across + column / s->window;
  const ptrdiff_t token = (window * s->window + row % s->window) * s->window + column % s->window;

  s->to[(ptrdiff_t)y * s->channels + x] = s->from[token * s->channels + x];
}
GC_LOOP(gc_sam_from_windows, GcSamWindows);

typedef struct {
  const float *from;
  float *to;
  int pitch, channels, width; /* the pitch and the width are those of `from` */
} GcSamPooling;

/* The largest of each 2x2 tokens. */
GC_INLINE void gc_sam_pool(const GcSamPooling *s, int x, int y) {
  const ptrdiff_t first = y / (s->width / 2) * 2 * s->width + y % (s->width / 2) * 2;
  const float *above = s->from + first * s->pitch + x;
  const float *below = above + (ptrdiff_t)s->width * s->pitch;
  const float top = MAX(above[0], above[s->pitch]), bottom = MAX(below[0], below[s->pitch]);

  s->to[(ptrdiff_t)y * s->channels + x] = MAX(top, bottom);
}
GC_LOOP(gc_sam_pool, GcSamPooling);

typedef struct {
  const float *from;
  const float *coarser, *offsets; /* a grid of half the side, and a token; both or neither */
  uint16_t *to;
  int channels, side;
} GcSamStoring;

GC_INLINE void gc_sam_store(const GcSamStoring *s, int x, int y) {
  const int parent = y / s->side / 2 * (s->side / 2) + y % s->side / 2;
  const float added = s->coarser ? s->coarser[parent * s->channels + x] + s->offsets[x] : 0;

  s->to[y * s->channels + x] = gc_float_to_half(s->from[y * s->channels + x] + added);
}
GC_LOOP(gc_sam_store, GcSamStoring);

/* A channel of the code for a place, whose coordinates run from 0 to 1. */
GC_INLINE float gc_sam_code(const float *frequencies, int channel, float x, float y) {
  const int half = GC_SAM_CHANNELS / 2, i = channel % half;
  const float angle =
      ((2 * x - 1) * frequencies[i] + (2 * y - 1) * frequencies[half + i]) * (float)(2 * M_PI);

  return channel < half ? sinf(angle) : cosf(angle);
}

typedef struct {
  const GcSamEmbedding *from;
  const float *frequencies, *no_mask;
  float *cells, *places;
} GcSamLoading;

GC_INLINE void gc_sam_load(const GcSamLoading *s, int x, int y) {
  const int i = y * GC_SAM_CHANNELS + x, column = y % 64, row = y / 64;

  s->cells[i] = gc_half_to_float(s->from->coarse[i]) + s->no_mask[x];
  s->places[i] =
      gc_sam_code(s->frequencies, x, ((float)column + 0.5f) / 64, ((float)row + 0.5f) / 64);
}
GC_LOOP(gc_sam_load, GcSamLoading);

/* The decoder's first tokens become its answers. Those of the prompts follow. */
enum { GC_SAM_PRESENCE, GC_SAM_SCORES, GC_SAM_FIRST_MASK, GC_SAM_FIRST_PROMPT = 6 };
/* The three readings follow a first mask, which is not used. */
#define GC_SAM_MASKS 4

typedef struct {
  GcSamPrompts prompts;
  const float *presence, *scores, *masks, *frequencies, *kinds, *padding;
  float *to;
} GcSamPrompting;

GC_INLINE void gc_sam_prompt(const GcSamPrompting *s, int x, int y) {
  const int i = MAX(y - GC_SAM_FIRST_PROMPT, 0), kind = (int)s->prompts.each[i].kind;
  const float shift = 0.5f / GC_SAM_SIDE;

  s->to[y * GC_SAM_CHANNELS + x] =
      y == GC_SAM_PRESENCE      ? s->presence[x]
      : y == GC_SAM_SCORES      ? s->scores[x]
      : y < GC_SAM_FIRST_PROMPT ? s->masks[(y - GC_SAM_FIRST_MASK) * GC_SAM_CHANNELS + x]
      : kind == GC_SAM_PADDING  ? s->padding[x]
                                : s->kinds[kind * GC_SAM_CHANNELS + x] +
                                     gc_sam_code(s->frequencies, x, s->prompts.each[i].x + shift,
                                                 s->prompts.each[i].y + shift);
}
GC_LOOP(gc_sam_prompt, GcSamPrompting);

typedef struct {
  const float *a, *b;
  float *to;
} GcSamAdding;

GC_INLINE void gc_sam_add(const GcSamAdding *s, int x, int y) {
  const ptrdiff_t i = (ptrdiff_t)y * GC_SAM_CHANNELS + x;

  s->to[i] = s->a[i] + s->b[i];
}
GC_LOOP(gc_sam_add, GcSamAdding);

typedef struct {
  const float *from, *biases;
  const uint16_t *features;
  float *to;
  int channels, side; /* of the result */
  GcActivation activation;
} GcSamSpreading;

/* Ends a transposed convolution: each of a token's outputs is four, for 2x2 tokens. */
GC_INLINE void gc_sam_spread(const GcSamSpreading *s, int x, int y) {
  const int column = y % s->side, row = y / s->side, i = y * s->channels + x;
  const int parent = row / 2 * (s->side / 2) + column / 2;

  s->to[i] = gc_activate(s->activation,
                         s->from[(parent * s->channels + x) * 4 + row % 2 * 2 + column % 2] +
                             s->biases[x] + gc_half_to_float(s->features[i]));
}
GC_LOOP(gc_sam_spread, GcSamSpreading);

/* The nearest cell of the mask. */
GC_INLINE int gc_sam_cell(int x, int y) {
  return CLAMP(y, 0, GC_SAM_MASK_SIDE - 1) * GC_SAM_MASK_SIDE + CLAMP(x, 0, GC_SAM_MASK_SIDE - 1);
}

typedef struct {
  const float *masks;  /* GC_SAM_MASKS logits for each cell */
  const float *scores; /* how good the model thinks each mask */
  float *logits;
  int reading;
} GcSamChoosing;

/* For each cell of the mask. The readings go by their scores.
 *
 * Where the model is in doubt it leaves specks, on a lattice of four cells. So a weak logit gives
 * way to the signs of those round it. It also stops an object a cell short of the frame that cuts
 * it, so the outermost cells follow their neighbours. */
GC_INLINE void gc_sam_choose(const GcSamChoosing *s, int column, int row) {
  const int x = CLAMP(column, 1, GC_SAM_MASK_SIDE - 2), y = CLAMP(row, 1, GC_SAM_MASK_SIDE - 2);
  const float weak = 3, *masks = s->masks;
  float vote = 0;

  for (int mask = 1; mask < GC_SAM_MASKS; mask++) {
    int rank = 0;

    for (int other = 1; other < GC_SAM_MASKS; other++)
      rank += s->scores[other] > s->scores[mask] ||
              (s->scores[other] == s->scores[mask] && other < mask);
    masks = rank == s->reading ? s->masks + mask : masks;
  }
  for (int j = -2; j <= 2; j++)
    for (int i = -2; i <= 2; i++)
      vote += (masks[(ptrdiff_t)gc_sam_cell(x + i, y + j) * GC_SAM_MASKS] > 0 ? 1.f : -1.f) /
              (float)(16 << (i * i == 4) << (j * j == 4));

  const float own = masks[(ptrdiff_t)gc_sam_cell(x, y) * GC_SAM_MASKS];

  s->logits[gc_sam_cell(column, row)] = own + vote * MAX(weak - fabsf(own), 0);
}
GC_LOOP(gc_sam_choose, GcSamChoosing);

G_END_DECLS
