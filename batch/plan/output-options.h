/* What a batch asks of each result, beside the recipe. Both routes and the inventory go by it. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* Each value is the number of bits. */
typedef enum { GC_DEPTH_OWN = 0, GC_DEPTH_8 = 8, GC_DEPTH_16 = 16, GC_DEPTH_FLOAT = 32 } GcDepth;

/* What decodes and encodes JPEG. In a file's report, GC_CODEC_AUTO is for any other format. */
typedef enum { GC_CODEC_AUTO, GC_CODEC_CPU, GC_CODEC_GPU } GcCodecChoice;
extern const char *const gc_codec_names[]; /* ends in NULL */

/* The quality is the same as in GIMP's JPEG export. */
enum { GC_MAX_SIZES = 8, GC_DEFAULT_QUALITY = 90 };

/* Interned UTF-8, or NULL to keep the file's own. */
typedef struct {
  const char *copyright, *artist;
} GcRights;

typedef struct {
  gboolean strip, strip_gps; /* the first implies the second */
  gboolean srgb, use_profile, keep_dates, keep_attachments;
  GcDepth depth;
  int quality;    /* 0: chosen from the input */
  gboolean stack; /* a file's pages share what the steps measure */
  GcBinning binning;
  GcCodecChoice codec;
  int sizes[GC_MAX_SIZES], n_sizes; /* the largest first */
  int max_kb;                       /* 0 for no limit */
  gboolean progressive;
  int subsampling; /* 444, 422 or 420; 0: chosen from the input */
  GcRights rights;
} GcOutputOptions;

/* The options as text, for a message to a server. Text that cannot be parsed gives all zeros. */
char *gc_output_options_to_text(const GcOutputOptions *options);
GcOutputOptions gc_output_options_from_text(const char *text);

/* @recipe, and then a resize into a square of @size unless that is 0. NULL stands for no steps. */
GcRecipe *gc_recipe_with_size(const GcRecipe *recipe, int size);

/* The value of --depth for @depth. */
const char *gc_depth_name(GcDepth depth);

/* Returns FALSE, with the error that @format cannot hold @depth. */
gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error);

G_END_DECLS
