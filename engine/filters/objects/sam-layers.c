#include "engine/filters/objects/sam-layers.h"

#include "engine/networks/published.h"

/* Attention's scores for so many pairs of tokens are held at one time. */
enum { MOST_SCORES = 1 << 24 };

gboolean gc_sam_open(GcRun *run, GcModule *model) {
  *model = (GcModule){run, run->error ? NULL : gc_published_load(&gc_sam_model, &run->error), ""};
  return model->tensors != NULL;
}

GcModule gc_module_part(const GcModule *module, const char *format, ...) {
  GcModule part = *module;
  const size_t length = strlen(part.prefix);
  va_list arguments;

  va_start(arguments, format);
  g_vsnprintf(part.prefix + length, sizeof part.prefix - length, format, arguments);
  va_end(arguments);
  g_strlcat(part.prefix, ".", sizeof part.prefix);
  return part;
}

const float *gc_module_tensor(const GcModule *module, const char *name, int n) {
  g_autofree char *path = g_strconcat(module->prefix, name, NULL);
  const size_t bytes = (size_t)n * sizeof(float);
  const void *tensor = gc_safetensors_find(module->tensors, path, bytes);

  g_assert(tensor);
  return module->run->ops->table(module->run, tensor, bytes);
}

GcTokens gc_tokens_new(const GcModule *module, int rows, int channels) {
  return (GcTokens){gc_run_array(module->run, float, (size_t)rows *(size_t)channels), rows,
                    channels};
}

void gc_tokens_loop(const GcModule *module, GcTokens tokens, const GcLoop *loop,
                    const void *state) {
  gc_loop_run(module->run, loop, (GcRect){0, 0, tokens.channels, tokens.rows}, 10, state);
}

void gc_linear_into(const GcModule *module, const char *name, GcTokens in, GcTokens out,
                    GcActivation activation, bool adds) {
  const GcModule layer = gc_module_part(module, "%s", name);
  const GcProduct product = {.a = in.data,
                             .b = gc_module_tensor(&layer, "weight", in.channels * out.channels),
                             .bias = gc_module_tensor(&layer, "bias", out.channels),
                             .c = out.data,
                             .a_strides.row = in.channels,
                             .b_strides.row = in.channels,
                             .c_strides.row = out.channels,
                             .m = in.rows,
                             .n = out.channels,
                             .k = in.channels,
                             .heads = 1,
                             .windows = 1,
                             .b_is_transposed = true,
                             .adds = adds,
                             .scale = 1,
                             .activation = activation};

  module->run->ops->matrices->product(module->run, &product);
}

GcTokens gc_linear(const GcModule *module, const char *name, GcTokens in, int outputs,
                   GcActivation activation) {
  const GcTokens out = gc_tokens_new(module, in.rows, outputs);

  gc_linear_into(module, name, in, out, activation, false);
  return out;
}

void gc_layer_norm(const GcModule *module, const char *name, GcTokens in, GcTokens out,
                   float epsilon, GcActivation activation) {
  const GcModule layer = gc_module_part(module, "%s", name);
  const GcLayerNorm norm = {in.data,
                            gc_module_tensor(&layer, "weight", in.channels),
                            gc_module_tensor(&layer, "bias", in.channels),
                            out.data,
                            in.rows,
                            in.channels,
                            epsilon,
                            activation};

  module->run->ops->matrices->layer_norm(module->run, &norm);
}

static GcStrides strides_of(GcTokens tokens, int head_channels, int windows) {
  return (GcStrides){tokens.channels, head_channels, tokens.rows / windows * tokens.channels};
}

GcTokens gc_attention(const GcModule *module, GcTokens queries, GcTokens keys, GcTokens values,
                      int channels, int heads, int windows) {
  GcRun *run = module->run;
  const int depth = channels / heads, n_queries = queries.rows / windows;
  const int n_keys = keys.rows / windows, step = MIN(n_queries, MOST_SCORES / (keys.rows * heads));
  const GcTokens out = gc_tokens_new(module, queries.rows, channels);
  const size_t used = run->used;
  float *scores = gc_tokens_new(module, windows * heads * step, n_keys).data;

  for (int first = 0; first < n_queries; first += step) {
    const int n = MIN(n_queries - first, step);
    const GcStrides packed = {n_keys, n * n_keys, heads * n * n_keys};

    run->ops->matrices->product(run, &(GcProduct){.a = gc_tokens_rows(queries, first, n).data,
                                                  .b = keys.data,
                                                  .c = scores,
                                                  strides_of(queries, depth, windows),
                                                  strides_of(keys, depth, windows),
                                                  packed,
                                                  .m = n,
                                                  .n = n_keys,
                                                  .k = depth,
                                                  .heads = heads,
                                                  .windows = windows,
                                                  .b_is_transposed = true,
                                                  .scale = 1 / sqrtf((float)depth)});
    run->ops->matrices->softmax(run, scores, windows * heads * n, n_keys);
    run->ops->matrices->product(run, &(GcProduct){.a = scores,
                                                  .b = values.data,
                                                  .c = gc_tokens_rows(out, first, n).data,
                                                  packed,
                                                  strides_of(values, depth, windows),
                                                  strides_of(out, depth, windows),
                                                  .m = n,
                                                  .n = depth,
                                                  .k = n_keys,
                                                  .heads = heads,
                                                  .windows = windows,
                                                  .scale = 1});
  }
  run->used = used;
  return out;
}
