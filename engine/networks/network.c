#include "engine/networks/network.h"

static GcRect twice(GcRect rect) {
  return (GcRect){2 * rect.x, 2 * rect.y, 2 * rect.w, 2 * rect.h};
}

/* Sets what each layer writes for @rect of the correction, and returns the cells to feed.
 * @worst_case takes each grid to lie as badly as it can, and then only the sizes mean anything. */
static GcRect find_regions(const GcNetwork *network, GcRect rect, bool worst_case,
                           GcRect written[GC_MAX_LAYERS]) {
  for (int i = network->n_layers; i >= 0; i--) {
    const GcLayerKind kind = i == network->n_layers ? GC_LAYER_UP : network->layers[i].kind;
    const GcRect read = kind == GC_LAYER_3X3    ? gc_rect_pad(rect, 1)
                        : kind == GC_LAYER_DOWN ? twice(rect)
                        : worst_case            ? gc_rect_halve((GcRect){1, 1, rect.w, rect.h})
                                                : gc_rect_halve(rect);

    if (i < network->n_layers)
      written[i] = kind == GC_LAYER_UP ? twice(read) : rect;
    rect = read;
  }
  return rect;
}

int gc_network_reach(const GcNetwork *network) {
  GcRect written[GC_MAX_LAYERS];
  int reach = 0;

  /* Each tensor but the first has a grid of its own, so this is each place in the widest cell. */
  for (int x = 0; x < 1 << (GC_MAX_TENSORS - 1); x++) {
    const GcRect read = twice(find_regions(network, (GcRect){x, 0, 1, 1}, false, written));

    reach = MAX(reach, MAX(x - read.x, read.x + read.w - 1 - x));
  }
  return reach;
}

static size_t count_values(GcRect region, int channels) {
  return (size_t)region.w * (size_t)region.h * (size_t)channels;
}

/* The memory depends on the size of @rect and not on its place, as the dry run needs. */
static void reserve_tensors(GcRun *run, const GcNetwork *network, GcRect rect, GcTensor *tensors) {
  GcRect written[GC_MAX_LAYERS];
  size_t values[GC_MAX_TENSORS] = {
      count_values(find_regions(network, rect, true, written), GC_FEATURES)};

  for (int i = 0; i < network->n_layers; i++) {
    const GcLayer *layer = &network->layers[i];

    values[layer->to] = MAX(values[layer->to], count_values(written[i], layer->outputs));
  }
  for (int i = 0; i < GC_MAX_TENSORS; i++)
    tensors[i].data = gc_run_scratch(run, values[i] * run->ops->networks->value_bytes);
}

void gc_network_run(GcRun *run, GcNetwork *network, const GcFeed *feed, const GcView *correction) {
  const GcNetworkOps *ops = run->ops->networks;
  const size_t used = run->used;
  GcRect written[GC_MAX_LAYERS];
  GcTensor tensors[GC_MAX_TENSORS];

  reserve_tensors(run, network, correction->region, tensors);
  tensors[0].region = find_regions(network, correction->region, false, written);
  tensors[0].channels = GC_FEATURES;
  ops->feed(run, feed, &tensors[0]);
  for (int i = 0; i < network->n_layers; i++) {
    GcLayer *layer = &network->layers[i];
    GcTensor *out = &tensors[layer->to];

    if (!layer->adds)
      *out = (GcTensor){out->data, written[i], layer->outputs};
    ops->layer(run, layer, &tensors[layer->from], out,
               layer->kind == GC_LAYER_UP ? gc_rect_halve(written[i]) : written[i]);
  }
  ops->collect(run, &tensors[0], correction);
  run->used = used;
}

void gc_network_for_tiles(GcRun *run, GcApply apply, const GcStage *stage, const GcView *in,
                          const GcView *out, GcRect rect) {
  const int width = run->ops->networks->tile_width(run), columns = gc_div_up(rect.w, width);
  const int n = columns * gc_div_up(rect.h, GC_NETWORK_ROWS);
  const size_t used = run->used;

  for (int i = 0; i < n && gc_run_checkpoint(run, (double)i / n); i++) {
    const GcRect tile = {rect.x + i % columns * width, rect.y + i / columns * GC_NETWORK_ROWS,
                         width, GC_NETWORK_ROWS};

    apply(run, stage, in, out, gc_rect_intersect(tile, rect));
    run->used = used;
  }
}
