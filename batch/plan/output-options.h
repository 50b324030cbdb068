/* What a batch asks of each result, beside the recipe. Both routes and the inventory go by it. */
#pragma once

#include "engine/base/histogram.h"

G_BEGIN_DECLS

/* Each value is the number of bits. */
typedef enum { GC_DEPTH_OWN = 0, GC_DEPTH_8 = 8, GC_DEPTH_16 = 16, GC_DEPTH_FLOAT = 32 } GcDepth;

/* What decodes and encodes JPEG. In a file's report, GC_CODEC_AUTO is for any other format. */
typedef enum { GC_CODEC_AUTO, GC_CODEC_CPU, GC_CODEC_GPU } GcCodecChoice;
extern const char *const gc_codec_names[]; /* ends in NULL */

typedef struct {
  gboolean strip, strip_gps; /* the first implies the second */
  gboolean srgb, use_profile, keep_dates, keep_attachments;
  GcDepth depth;
  int quality;    /* 0: chosen from the input */
  gboolean stack; /* a file's pages share what the steps measure */
  GcBinning binning;
  GcCodecChoice codec;
} GcOutputOptions;

/* The options as text, for a message to a server. Text that cannot be parsed gives all zeros. */
char *gc_output_options_to_text(const GcOutputOptions *options);
GcOutputOptions gc_output_options_from_text(const char *text);

/* The value of --depth for @depth. */
const char *gc_depth_name(GcDepth depth);

/* Returns FALSE, with the error that @format cannot hold @depth. */
gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error);

G_END_DECLS
