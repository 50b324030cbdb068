/* Segment Anything's encoder: the Hiera transformer (Ryali et al. 2023) on four grids, each of half
 * the side and twice the channels of the last, and a neck that makes the embedding from them. */
#include "engine/filters/objects/sam-layers.h"
#include "engine/filters/objects/sam.h"

#define EPSILON 1e-6f

enum { N_GRIDS = 4, HEAD_CHANNELS = 96, WHOLE_GRID = 64 };
/* A block whose windows are small takes a large grid in strips, to save memory. */
enum { STRIP_TOKENS = 8192 };

/* A block that moves to a new grid pools its queries, and has the windows of the old one. */
static const struct {
  int grid, window;
} blocks[] = {{0, 8},  {1, 8},          {1, 4},  {2, 4},          {2, 14}, {2, WHOLE_GRID},
              {2, 14}, {2, WHOLE_GRID}, {2, 14}, {2, WHOLE_GRID}, {3, 14}, {3, 7}};

static int side_of(int grid) {
  return 256 >> grid;
}

static GcTokens pool(const GcModule *module, GcTokens from, int width, GcTokens to) {
  gc_tokens_loop(module, to, &gc_sam_pool_loop,
                 &(GcSamPooling){from.data, to.data, from.channels, to.channels, width});
  return to;
}

/* @in is whole rows of a grid of @width, and @out is the same tokens or their pooled ones. */
static void add_attention(const GcModule *block, GcTokens in, int width, int window, GcTokens out) {
  const int height = in.rows / width, shrink = in.rows > out.rows ? 2 : 1, channels = out.channels;
  const int n_windows = gc_div_up(width, window) * gc_div_up(height, window);
  const GcTokens normal = gc_tokens_new(block, in.rows, in.channels);
  const GcTokens windows = gc_tokens_new(block, n_windows * window * window, in.channels);

  gc_layer_norm(block, "layer_norm1", in, normal, EPSILON, GC_AS_IT_IS);
  if (shrink > 1)
    pool(block, gc_linear(block, "proj", normal, channels, GC_AS_IT_IS), width, out);
  gc_tokens_loop(block, windows, &gc_sam_to_windows_loop,
                 &(GcSamWindows){normal.data, windows.data, in.channels, width, height, window});

  const GcTokens all = gc_linear(block, "attn.qkv", windows, 3 * channels, GC_AS_IT_IS);
  const GcTokens queries =
      shrink > 1 ? pool(block, all, window, gc_tokens_new(block, all.rows / 4, channels)) : all;
  const GcTokens keys = {all.data + channels, all.rows, all.channels};
  const GcTokens values = {keys.data + channels, all.rows, all.channels};
  const GcTokens attended =
      gc_attention(block, queries, keys, values, channels, channels / HEAD_CHANNELS, n_windows);
  const GcTokens grid = {normal.data, out.rows, channels};

  gc_tokens_loop(block, grid, &gc_sam_from_windows_loop,
                 &(GcSamWindows){attended.data, grid.data, channels, width / shrink,
                                 height / shrink, window / shrink});
  gc_linear_into(block, "attn.proj", grid, out, GC_AS_IT_IS, true);
}

static void add_perceptron(const GcModule *block, GcTokens tokens) {
  const GcTokens normal = gc_tokens_new(block, tokens.rows, tokens.channels);

  gc_layer_norm(block, "layer_norm2", tokens, normal, EPSILON, GC_AS_IT_IS);
  gc_linear_into(block, "mlp.proj_out",
                 gc_linear(block, "mlp.proj_in", normal, 4 * tokens.channels, GC_GELU), tokens,
                 GC_AS_IT_IS, true);
}

static void run_block(const GcModule *backbone, int index, const GcTokens grids[N_GRIDS]) {
  const GcModule block = gc_module_part(backbone, "blocks.%d", index);
  const int from = blocks[MAX(index - 1, 0)].grid;
  const GcTokens in = grids[from], out = grids[blocks[index].grid];
  const int strips = gc_div_up(in.rows, STRIP_TOKENS), n_blocks = G_N_ELEMENTS(blocks);
  GcRun *run = backbone->run;
  const size_t used = run->used;

  for (int i = 0; i < strips && gc_run_checkpoint(run, (index + (double)i / strips) / n_blocks);
       i++) {
    const GcTokens strip = gc_tokens_rows(out, i * out.rows / strips, out.rows / strips);

    add_attention(&block, gc_tokens_rows(in, i * in.rows / strips, in.rows / strips), side_of(from),
                  blocks[index].window, strip);
    run->used = used;
    add_perceptron(&block, strip);
    run->used = used;
  }
}

static void embed_patches(const GcModule *backbone, const GcSamEmbedding *seen, GcTokens grid) {
  const size_t used = backbone->run->used;
  const GcTokens patches = gc_tokens_new(backbone, grid.rows, GC_SAM_PATCH_VALUES);

  gc_tokens_loop(backbone, grid, &gc_sam_place_loop,
                 &(GcSamPlacing){gc_module_tensor(backbone, "pos_embed", grid.channels * 7 * 7),
                                 gc_module_tensor(backbone, "pos_embed_window", grid.channels * 64),
                                 grid.data});
  gc_tokens_loop(backbone, patches, &gc_sam_patch_loop, &(GcSamPatching){seen, patches.data});
  gc_linear_into(backbone, "patch_embed.projection", patches, grid, GC_AS_IT_IS, true);
  backbone->run->used = used;
}

static GcTokens run_neck(const GcModule *model, const GcTokens grids[N_GRIDS], int grid) {
  g_autofree char *name = g_strdup_printf("vision_encoder.neck.convs.%d", N_GRIDS - 1 - grid);

  return gc_linear(model, name, grids[grid], GC_SAM_CHANNELS, GC_AS_IT_IS);
}

/* The first layer that the decoder has for a fine grid needs no prompt, and makes it small. */
static void store_fine(const GcModule *model, const GcTokens grids[N_GRIDS], int grid,
                       uint16_t *to) {
  const size_t used = model->run->used;
  const GcTokens few = gc_linear(model, grid ? "mask_decoder.conv_s1" : "mask_decoder.conv_s0",
                                 run_neck(model, grids, grid), 32 << grid, GC_AS_IT_IS);

  gc_tokens_loop(model, few, &gc_sam_store_loop,
                 &(GcSamStoring){few.data, NULL, NULL, to, few.channels, side_of(grid)});
  model->run->used = used;
}

void gc_sam_encode(GcRun *run, const GcView *picture, GcSamEmbedding *embedding) {
  GcTokens grids[N_GRIDS];
  GcModule model;

  if (!gc_sam_open(run, &model))
    return;

  const GcModule backbone = gc_module_part(&model, "vision_encoder.backbone");

  gc_loop_run(run, &gc_sam_look_loop, picture->region, 50, &(GcSamLooking){*picture, embedding});
  for (int i = 0; i < N_GRIDS; i++)
    grids[i] = gc_tokens_new(&model, side_of(i) * side_of(i), HEAD_CHANNELS << i);
  embed_patches(&backbone, embedding, grids[0]);
  for (int i = 0; i < (int)G_N_ELEMENTS(blocks); i++)
    run_block(&backbone, i, grids);
  store_fine(&model, grids, 0, embedding->fine);
  store_fine(&model, grids, 1, embedding->middle);

  const GcTokens coarse = run_neck(&model, grids, 2), coarser = run_neck(&model, grids, 3);

  gc_tokens_loop(&model, coarse, &gc_sam_store_loop,
                 &(GcSamStoring){coarse.data, coarser.data,
                                 gc_module_tensor(&model, "no_memory_embedding", GC_SAM_CHANNELS),
                                 embedding->coarse, GC_SAM_CHANNELS, side_of(2)});
}
