/* Segment Anything's decoder. The prompts' tokens and the picture's cells attend to each other, the
 * cells are enlarged, and each mask is their product with one token. */
#include "engine/filters/objects/sam-layers.h"
#include "engine/filters/objects/sam.h"

enum { CHANNELS = GC_SAM_CHANNELS, HEADS = 8, LAYERS = 2, HIDDEN = 2048, SIDE = 64 };

/* Tokens that change from layer to layer, and those that say what each one stands for. */
typedef struct {
  GcTokens tokens, places;
} Side;

static GcTokens with_places(const GcModule *module, Side side) {
  const GcTokens sum = gc_tokens_new(module, side.tokens.rows, CHANNELS);

  gc_tokens_loop(module, sum, &gc_sam_add_loop,
                 &(GcSamAdding){side.tokens.data, side.places.data, sum.data});
  return sum;
}

static void normalise(const GcModule *module, const char *name, GcTokens tokens) {
  gc_layer_norm(module, name, tokens, tokens, 1e-5f, GC_AS_IT_IS);
}

/* Adds to @to what it finds in @from. The first layer starts @to from its places instead. */
static void attend(const GcModule *layer, const char *name, Side to, Side from, bool is_first) {
  const GcModule module = gc_module_part(layer, "%s", name);
  const size_t used = module.run->used;
  const int channels = to.tokens.rows == from.tokens.rows ? CHANNELS : CHANNELS / 2;
  const GcTokens asking = is_first ? to.places : with_places(&module, to);
  const GcTokens asked = is_first ? to.places : with_places(&module, from);
  const GcTokens queries = gc_linear(&module, "q_proj", asking, channels, GC_AS_IT_IS);
  const GcTokens keys = gc_linear(&module, "k_proj", asked, channels, GC_AS_IT_IS);
  const GcTokens values =
      gc_linear(&module, "v_proj", is_first ? to.places : from.tokens, channels, GC_AS_IT_IS);

  gc_linear_into(&module, "o_proj",
                 gc_attention(&module, queries, keys, values, channels, HEADS, 1), to.tokens,
                 GC_AS_IT_IS, !is_first);
  module.run->used = used;
}

static void run_transformer(const GcModule *decoder, Side prompts, Side cells) {
  const GcModule transformer = gc_module_part(decoder, "transformer");

  for (int i = 0; i < LAYERS; i++) {
    const GcModule layer = gc_module_part(&transformer, "layers.%d", i);

    attend(&layer, "self_attn", prompts, prompts, i == 0);
    normalise(&layer, "layer_norm1", prompts.tokens);
    attend(&layer, "cross_attn_token_to_image", prompts, cells, false);
    normalise(&layer, "layer_norm2", prompts.tokens);
    gc_linear_into(&layer, "mlp.proj_out",
                   gc_linear(&layer, "mlp.proj_in", prompts.tokens, HIDDEN, GC_RELU),
                   prompts.tokens, GC_AS_IT_IS, true);
    normalise(&layer, "layer_norm3", prompts.tokens);
    attend(&layer, "cross_attn_image_to_token", cells, prompts, false);
    normalise(&layer, "layer_norm4", cells.tokens);
  }
  attend(&transformer, "final_attn_token_to_image", prompts, cells, false);
  normalise(&transformer, "layer_norm_final_attn", prompts.tokens);
}

static Side new_side(const GcModule *model, int rows) {
  const GcTokens tokens = gc_tokens_new(model, rows, CHANNELS);

  return (Side){tokens, gc_tokens_new(model, rows, CHANNELS)};
}

static Side start_prompts(const GcModule *model, const GcSamPrompts *prompts) {
  const Side side = new_side(model, GC_SAM_FIRST_PROMPT + prompts->n);
  const GcSamPrompting state = {
      *prompts,
      gc_module_tensor(model, "mask_decoder.obj_score_token.weight", CHANNELS),
      gc_module_tensor(model, "mask_decoder.iou_token.weight", CHANNELS),
      gc_module_tensor(model, "mask_decoder.mask_tokens.weight", GC_SAM_MASKS * CHANNELS),
      gc_module_tensor(model, "prompt_encoder.shared_embedding.positional_embedding", CHANNELS),
      gc_module_tensor(model, "prompt_encoder.point_embed.weight", GC_SAM_PADDING * CHANNELS),
      gc_module_tensor(model, "prompt_encoder.not_a_point_embed.weight", CHANNELS),
      side.places.data};

  gc_tokens_loop(model, side.places, &gc_sam_prompt_loop, &state);
  return side;
}

static Side start_cells(const GcModule *model, const GcSamEmbedding *embedding) {
  const Side side = new_side(model, SIDE * SIDE);
  const GcSamLoading state = {
      embedding, gc_module_tensor(model, "shared_image_embedding.positional_embedding", CHANNELS),
      gc_module_tensor(model, "prompt_encoder.no_mask_embed.weight", CHANNELS), side.tokens.data,
      side.places.data};

  gc_tokens_loop(model, side.tokens, &gc_sam_load_loop, &state);
  return side;
}

static GcTokens multiply(const GcModule *module, GcTokens a, const float *b, int columns,
                         bool b_is_transposed) {
  const GcTokens c = gc_tokens_new(module, a.rows, columns);

  module->run->ops->matrices->product(
      module->run, &(GcProduct){.a = a.data,
                                .b = b,
                                .c = c.data,
                                .a_strides.row = a.channels,
                                .b_strides.row = b_is_transposed ? a.channels : columns,
                                .c_strides.row = columns,
                                .m = a.rows,
                                .n = columns,
                                .k = a.channels,
                                .heads = 1,
                                .windows = 1,
                                .b_is_transposed = b_is_transposed,
                                .scale = 1});
  return c;
}

/* A transposed convolution to a grid of @side, to which @features are added. */
static GcTokens enlarge(const GcModule *decoder, const char *name, GcTokens cells, int side,
                        int channels, const uint16_t *features, GcActivation activation) {
  const GcModule layer = gc_module_part(decoder, "%s", name);
  const GcTokens fours =
      multiply(&layer, cells, gc_module_tensor(&layer, "weight", cells.channels * 4 * channels),
               4 * channels, false);
  const GcTokens out = gc_tokens_new(&layer, side * side, channels);

  gc_tokens_loop(&layer, out, &gc_sam_spread_loop,
                 &(GcSamSpreading){fours.data, gc_module_tensor(&layer, "bias", channels), features,
                                   out.data, channels, side, activation});
  return out;
}

static void run_head(GcModule head, GcTokens token, GcTokens out) {
  token = gc_linear(&head, "proj_in", token, CHANNELS, GC_RELU);
  token = gc_linear(&head, "layers.0", token, CHANNELS, GC_RELU);
  gc_linear_into(&head, "proj_out", token, out, GC_AS_IT_IS, false);
}

static GcTokens make_masks(const GcModule *decoder, const GcSamEmbedding *embedding,
                           GcTokens answers, GcTokens cells) {
  const GcTokens weights = gc_tokens_new(decoder, GC_SAM_MASKS, 32);

  cells = enlarge(decoder, "upscale_conv1", cells, 2 * SIDE, 64, embedding->middle, GC_AS_IT_IS);
  gc_layer_norm(decoder, "upscale_layer_norm", cells, cells, 1e-6f, GC_GELU);
  cells = enlarge(decoder, "upscale_conv2", cells, 4 * SIDE, 32, embedding->fine, GC_GELU);
  for (int i = 0; i < GC_SAM_MASKS; i++)
    run_head(gc_module_part(decoder, "output_hypernetworks_mlps.%d", i),
             gc_tokens_rows(answers, GC_SAM_FIRST_MASK + i, 1), gc_tokens_rows(weights, i, 1));
  return multiply(decoder, cells, weights.data, GC_SAM_MASKS, true);
}

void gc_sam_decode(GcRun *run, const GcSamEmbedding *embedding, const GcSamPrompts *prompts,
                   int reading, float *logits) {
  const size_t used = run->used;
  GcModule model;

  if (!gc_sam_open(run, &model))
    return;

  const GcModule decoder = gc_module_part(&model, "mask_decoder");
  const Side answers = start_prompts(&model, prompts), cells = start_cells(&model, embedding);
  const GcTokens scores = gc_tokens_new(&model, 1, GC_SAM_MASKS);

  run_transformer(&decoder, answers, cells);
  run_head(gc_module_part(&decoder, "iou_prediction_head"),
           gc_tokens_rows(answers.tokens, GC_SAM_SCORES, 1), scores);

  const GcTokens masks = make_masks(&decoder, embedding, answers.tokens, cells.tokens);

  gc_loop_run(run, &gc_sam_choose_loop, (GcRect){0, 0, GC_SAM_MASK_SIDE, GC_SAM_MASK_SIDE}, 300,
              &(GcSamChoosing){masks.data, scores.data, logits, reading});
  run->used = used;
}
