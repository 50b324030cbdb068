#include "engine/networks/models.h"

#include "engine/networks/safetensors.h"

/* The files of weights.S. */
extern const uint64_t gc_denoise_weights[], gc_upscale_weights[];

typedef struct {
  GcNetwork *network;
  GcTensors *file;
} Builder;

static const uint16_t *find_tensor(GcTensors *file, const char *layer, const char *part,
                                   size_t n_values) {
  g_autofree char *name = g_strconcat(layer, ".", part, NULL);

  return gc_safetensors_find(file, name, n_values * sizeof(uint16_t));
}

static void add(const Builder *b, const char *owner, const char *name, GcLayer layer) {
  GcNetwork *network = b->network;
  const GcLayer *before = network->n_layers ? &network->layers[network->n_layers - 1] : NULL;
  g_autofree char *path = g_strconcat(owner, name, NULL);

  layer.from = before ? before->to : 0;
  layer.inputs = before ? before->outputs : GC_FEATURES;
  layer.weights = find_tensor(b->file, path, "weight",
                              (size_t)layer.inputs * (size_t)layer.outputs *
                                  (size_t)(gc_layer_taps(&layer) * gc_layer_phases(&layer)));
  layer.biases = find_tensor(b->file, path, "bias", (size_t)layer.outputs);
  g_assert(layer.weights && network->n_layers < GC_MAX_LAYERS);
  network->layers[network->n_layers++] = layer;
}

/* The channels of tensor @level, whose cells are twice as wide as those of the one before. */
static int channels_at(int level) {
  return GC_CHANNEL_GROUP << (level - 1);
}

static void add_block(const Builder *b, const char *owner, const char *name, int level) {
  g_autofree char *path = g_strconcat(owner, name, NULL);

  add(b, path, ".first", (GcLayer){.outputs = channels_at(level), .rectifies = true});
  add(b, path, ".second", (GcLayer){.outputs = channels_at(level), .adds = true, .to = level});
}

static void add_u_net(const Builder *b) {
  static const char *const levels[GC_MAX_TENSORS] = {NULL, "body.", "body.below.",
                                                     "body.below.below."};

  for (int i = 1; i < GC_MAX_TENSORS; i++) {
    if (i > 1)
      add(b, levels[i - 1], "down", (GcLayer){GC_LAYER_DOWN, .outputs = channels_at(i), .to = i});
    add_block(b, levels[i], "before", i);
  }
  for (int i = GC_MAX_TENSORS - 1; i > 0; i--) {
    if (i < GC_MAX_TENSORS - 1)
      add(b, levels[i], "up",
          (GcLayer){GC_LAYER_UP, .outputs = channels_at(i), .adds = true, .to = i});
    add_block(b, levels[i], "after", i);
  }
}

static void add_six_blocks(const Builder *b) {
  for (char name[] = "0"; name[0] < '6'; name[0]++)
    add_block(b, "body.", name, 1);
}

static GcNetwork *build_once(GcNetwork **network, const uint64_t *file,
                             void (*add_body)(const Builder *)) {
  if (g_once_init_enter(network)) {
    g_autoptr(GHashTable) tensors = gc_safetensors_index(file);
    const Builder b = {g_new0(GcNetwork, 1), tensors};

    add(&b, "", "head", (GcLayer){.outputs = channels_at(1), .to = 1});
    add_body(&b);
    add(&b, "", "tail", (GcLayer){.outputs = GC_FEATURES});
    g_once_init_leave(network, b.network);
  }
  return *network;
}

GcNetwork *gc_denoising_network(void) {
  static GcNetwork *network;

  return build_once(&network, gc_denoise_weights, add_u_net);
}

GcNetwork *gc_upscaling_network(void) {
  static GcNetwork *network;

  return build_once(&network, gc_upscale_weights, add_six_blocks);
}
