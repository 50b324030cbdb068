#include "batch/plan/output-options.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

#define FIELDS "(bbbbbbiibiiddi)"

const char *const gc_codec_names[] = {"auto", "cpu", "gpu", NULL};

char *gc_output_options_to_text(const GcOutputOptions *options) {
  g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_new(
      FIELDS, options->strip, options->strip_gps, options->srgb, options->use_profile,
      options->keep_dates, options->keep_attachments, (int)options->depth, options->quality,
      options->stack, options->binning.bins, (int)options->binning.span, options->binning.low,
      options->binning.high, (int)options->codec));

  return g_variant_print(fields, FALSE);
}

GcOutputOptions gc_output_options_from_text(const char *text) {
  g_autoptr(GVariant) fields = g_variant_parse(G_VARIANT_TYPE(FIELDS), text, NULL, NULL, NULL);
  GcOutputOptions options = {0};
  int depth = GC_DEPTH_OWN, span = GC_SPAN_USUAL, codec = GC_CODEC_AUTO;

  if (fields)
    g_variant_get(fields, FIELDS, &options.strip, &options.strip_gps, &options.srgb,
                  &options.use_profile, &options.keep_dates, &options.keep_attachments, &depth,
                  &options.quality, &options.stack, &options.binning.bins, &span,
                  &options.binning.low, &options.binning.high, &codec);
  options.codec = (GcCodecChoice)codec;
  options.depth = (GcDepth)depth;
  options.binning.span = (GcBinSpan)span;
  return options;
}

const char *gc_depth_name(GcDepth depth) {
  return depth == GC_DEPTH_8 ? "8" : depth == GC_DEPTH_16 ? "16" : "float";
}

gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED,
                 _("%s cannot be written with --depth %s. Use --format tif."), format,
                 gc_depth_name(depth));
}
