/* What a job asks of each result, beside the recipe. Both routes and the inventory go by it. */
#pragma once

#include "engine/base/histogram.h"

G_BEGIN_DECLS

/* Each is its number of bits. */
typedef enum { GC_DEPTH_OWN = 0, GC_DEPTH_8 = 8, GC_DEPTH_16 = 16, GC_DEPTH_FLOAT = 32 } GcDepth;

/* What decodes and encodes JPEG. In a file's report, GC_CODEC_AUTO is for any other format. */
typedef enum { GC_CODEC_AUTO, GC_CODEC_CPU, GC_CODEC_GPU } GcCodecChoice;

/* The names of those values. The list ends in NULL. */
extern const char *const gc_codec_names[];

typedef struct {
  gboolean strip, strip_gps; /* the first implies the second */
  gboolean srgb, use_profile, keep_dates, keep_attachments;
  GcDepth depth;
  int quality;    /* 0: chosen from the input */
  gboolean stack; /* all of its pages share what the steps measure */
  GcBinning binning;
  GcCodecChoice codec;
} GcOutputOptions;

/* As a word, for a message or a command line. Reading anything else gives the defaults. */
char *gc_output_options_to_text(const GcOutputOptions *output_options);
GcOutputOptions gc_output_options_from_text(const char *text);

/* The word for it after --depth. */
const char *gc_depth_name(GcDepth depth);

/* Returns FALSE, with the error that @format cannot hold @depth. */
gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error);

G_END_DECLS
