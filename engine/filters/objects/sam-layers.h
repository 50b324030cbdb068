/* The layers that Segment Anything's encoder and decoder share, by their names in its file. */
#pragma once

#include "engine/networks/matrices.h"
#include "engine/networks/safetensors.h"
#include "engine/parts/loop.h"

G_BEGIN_DECLS

/* A part of the model, whose tensors' names start with `prefix`. */
typedef struct {
  GcRun *run;
  GcTensors *tensors;
  char prefix[96];
} GcModule;

typedef struct {
  float *data;
  int rows, channels;
} GcTokens;

/* The whole model. FALSE, with the run's error set, if its file cannot be used. */
gboolean gc_sam_open(GcRun *run, GcModule *model);

GcModule gc_module_part(const GcModule *module, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A tensor of @n floats, where the back end can read it. */
const float *gc_module_tensor(const GcModule *module, const char *name, int n);

/* In scratch memory. */
GcTokens gc_tokens_new(const GcModule *module, int rows, int channels);

static inline GcTokens gc_tokens_rows(GcTokens tokens, int first, int rows) {
  return (GcTokens){tokens.data + (ptrdiff_t)first * tokens.channels, rows, tokens.channels};
}

/* Runs a cheap loop for each channel of each of @tokens. */
void gc_tokens_loop(const GcModule *module, GcTokens tokens, const GcLoop *loop, const void *state);

/* A linear layer, into @out or added to it. */
void gc_linear_into(const GcModule *module, const char *name, GcTokens in, GcTokens out,
                    GcActivation activation, bool adds);
GcTokens gc_linear(const GcModule *module, const char *name, GcTokens in, int outputs,
                   GcActivation activation);

void gc_layer_norm(const GcModule *module, const char *name, GcTokens in, GcTokens out,
                   float epsilon, GcActivation activation);

/* Attention within each of so many @windows of tokens. It uses the first @channels of each input,
 * which may lie in a wider matrix. */
GcTokens gc_attention(const GcModule *module, GcTokens queries, GcTokens keys, GcTokens values,
                      int channels, int heads, int windows);

G_END_DECLS
