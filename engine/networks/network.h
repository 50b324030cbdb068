/* A local neural network: features of a picture go in, one set for each cell, and a correction for
 * 2x2 pixels comes out of each. The layers use no padding and their grids lie on the layer's, so a
 * result does not depend on bands. training/networks.py has the same networks for PyTorch. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

/* The channels that go into the first layer, and that come out of the last. */
#define GC_FEATURES 16
/* Every other layer has a multiple of this many. */
#define GC_CHANNEL_GROUP 48

typedef enum {
  GC_LAYER_3X3,
  GC_LAYER_DOWN, /* 2x2 cells become one */
  GC_LAYER_UP,   /* one cell becomes 2x2, each of which is a phase with weights of its own */
} GcLayerKind;

typedef struct {
  GcLayerKind kind;
  int inputs, outputs;
  bool rectifies; /* negative sums become 0 */
  bool adds;      /* to what its tensor holds, which is how a skip connection joins */
  int from, to;   /* tensors */
  const uint16_t *weights, *biases; /* float16, in PyTorch's order; there may be no biases */
  gpointer packed[2];               /* the CPU's and the card's own order of them, once used */
} GcLayer;

#define GC_MAX_LAYERS 20
#define GC_MAX_TENSORS 4

/* Each layer reads what the one before it wrote. The first and the last use tensor 0. */
typedef struct {
  GcLayer layers[GC_MAX_LAYERS];
  int n_layers;
} GcNetwork;

static inline int gc_layer_taps(const GcLayer *layer) {
  return layer->kind == GC_LAYER_3X3 ? 9 : layer->kind == GC_LAYER_DOWN ? 4 : 1;
}

static inline int gc_layer_phases(const GcLayer *layer) {
  return layer->kind == GC_LAYER_UP ? 4 : 1;
}

/* Phases and taps count along rows. */
static inline uint16_t gc_layer_weight(const GcLayer *layer, int phase, int output, int tap,
                                       int input) {
  return layer->kind == GC_LAYER_UP
             ? layer->weights[(input * layer->outputs + output) * 4 + phase]
             : layer->weights[(output * layer->inputs + input) * gc_layer_taps(layer) + tap];
}

static inline float gc_layer_bias(const GcLayer *layer, int output) {
  return layer->biases ? gc_half_to_float(layer->biases[output]) : 0;
}

/* Channels for a region of cells, in an order and a precision that are the back end's own. */
typedef struct {
  void *data;
  GcRect region;
  int channels;
} GcTensor;

typedef enum {
  GC_FEED_PIXELS, /* a cell is 2x2 pixels: their colours, and then the settings */
  GC_FEED_SLOPES, /* a cell is one pixel: its differences from the next ones across and down */
} GcFeedKind;

typedef struct {
  GcFeedKind kind;
  GcView in;
  GcBorder border;
  float settings[2];
} GcFeed;

/* False for a pixel that is hidden, not a number, or far too bright to be a photograph's. */
GC_INLINE bool gc_is_usable(GcVec p) {
  return p[3] > 0 && fabsf(p[0]) + fabsf(p[1]) + fabsf(p[2]) < 1024;
}

/* The limits keep the features within what the networks were trained on. */
GC_INLINE void gc_feed_cell(const GcFeed *feed, int x, int y, float features[GC_FEATURES]) {
  const GcReading reading = {feed->border, false, false};

  for (int i = 0; i < GC_FEATURES; i++)
    features[i] = i == 12 ? feed->settings[0] : i == 13 ? feed->settings[1] : 0;
  if (feed->kind == GC_FEED_PIXELS) {
    for (int i = 0; i < 4; i++) {
      const GcVec p = gc_read(&feed->in, reading, 2 * x + i % 2, 2 * y + i / 2);

      for (int c = 0; c < 3 && gc_is_usable(p); c++)
        features[4 * c + i] = CLAMP(p[c], -0.5f, 2.f);
    }
    return;
  }
  const GcVec p = gc_read(&feed->in, reading, x, y);
  for (int i = 0; i < 2; i++) {
    const GcVec next = gc_read(&feed->in, reading, x + 1 - i, y + i);

    /* The colour of a fainter pixel counts less, and that of a hidden one not at all. */
    for (int c = 0; c < 3 && gc_is_usable(p) && gc_is_usable(next); c++)
      features[3 * i + c] =
          CLAMP(next[c] - p[c], -4.f, 4.f) * 8 * (MIN(p[3], next[3]) / MAX(p[3], next[3]));
  }
}

/* What the last layer's channel 4 c + 2 y + x is multiplied by, for colour c of a cell's pixel. */
#define GC_CORRECTION_UNIT (1.f / 32)

/* A back end's share of the work. */
struct GcNetworkOps {
  size_t value_bytes;
  /* The width of a tile of GC_NETWORK_ROWS that is short enough work between two checkpoints. */
  int (*tile_width)(GcRun *run);
  void (*feed)(GcRun *run, const GcFeed *feed, const GcTensor *features);
  /* Writes the cells @rect of @out. For GC_LAYER_UP, @rect counts the cells of @in. */
  void (*layer)(GcRun *run, GcLayer *layer, const GcTensor *in, const GcTensor *out, GcRect rect);
  /* Fills the plane @correction from the last layer's tensor. */
  void (*collect)(GcRun *run, const GcTensor *last, const GcView *correction);
};

/* The height of a band and of a tile. In a lower one, much of the work would be on its margins. */
#define GC_NETWORK_ROWS 640

/* How far a pixel of the correction can be from a cell that it depends on, in its own pixels. */
int gc_network_reach(const GcNetwork *network);

/* Fills the plane @correction, whose pixels are half a cell wide. */
void gc_network_run(GcRun *run, GcNetwork *network, const GcFeed *feed, const GcView *correction);

/* Calls @apply on tiles of @rect, so that the tensors stay small, with a checkpoint for each. */
void gc_network_for_tiles(GcRun *run, GcApply apply, const GcStage *stage, const GcView *in,
                          const GcView *out, GcRect rect);

G_END_DECLS
