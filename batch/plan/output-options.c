#include "batch/plan/output-options.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

#define FIELDS "(bbbbbbiibiiddi)"

const char *const gc_codec_names[] = {"auto", "cpu", "gpu", NULL};

char *gc_output_options_to_text(const GcOutputOptions *output_options) {
  g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_new(
      FIELDS, output_options->strip, output_options->strip_gps, output_options->srgb,
      output_options->use_profile, output_options->keep_dates, output_options->keep_attachments,
      (int)output_options->depth, output_options->quality, output_options->stack,
      output_options->binning.bins, (int)output_options->binning.span, output_options->binning.low,
      output_options->binning.high, (int)output_options->codec));

  return g_variant_print(fields, FALSE);
}

GcOutputOptions gc_output_options_from_text(const char *text) {
  g_autoptr(GVariant) fields = g_variant_parse(G_VARIANT_TYPE(FIELDS), text, NULL, NULL, NULL);
  GcOutputOptions output_options = {0};
  int depth = GC_DEPTH_OWN, span = GC_SPAN_USUAL, codec = GC_CODEC_AUTO;

  if (fields)
    g_variant_get(fields, FIELDS, &output_options.strip, &output_options.strip_gps,
                  &output_options.srgb, &output_options.use_profile, &output_options.keep_dates,
                  &output_options.keep_attachments, &depth, &output_options.quality,
                  &output_options.stack, &output_options.binning.bins, &span,
                  &output_options.binning.low, &output_options.binning.high, &codec);
  output_options.codec = (GcCodecChoice)codec;
  output_options.depth = (GcDepth)depth;
  output_options.binning.span = (GcBinSpan)span;
  return output_options;
}

const char *gc_depth_name(GcDepth depth) {
  return depth == GC_DEPTH_8 ? "8" : depth == GC_DEPTH_16 ? "16" : "float";
}

gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED,
                 _("%s cannot be written with --depth %s. Use --format tif."), format,
                 gc_depth_name(depth));
}
