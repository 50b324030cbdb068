#include "batch/plan/delivery.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

#define FIELDS "(bbbbbbiibiiddi)"

const char *const gc_codec_names[] = {"auto", "cpu", "gpu", NULL};

char *gc_delivery_to_text(const GcDelivery *delivery) {
  g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_new(
      FIELDS, delivery->strip, delivery->strip_gps, delivery->srgb, delivery->use_profile,
      delivery->keep_dates, delivery->keep_attachments, (int)delivery->depth, delivery->quality,
      delivery->stack, delivery->binning.bins, (int)delivery->binning.span, delivery->binning.low,
      delivery->binning.high, (int)delivery->codec));

  return g_variant_print(fields, FALSE);
}

GcDelivery gc_delivery_from_text(const char *text) {
  g_autoptr(GVariant) fields = g_variant_parse(G_VARIANT_TYPE(FIELDS), text, NULL, NULL, NULL);
  GcDelivery delivery = {0};
  int depth = GC_DEPTH_OWN, span = GC_SPAN_USUAL, codec = GC_CODEC_AUTO;

  if (fields)
    g_variant_get(fields, FIELDS, &delivery.strip, &delivery.strip_gps, &delivery.srgb,
                  &delivery.use_profile, &delivery.keep_dates, &delivery.keep_attachments, &depth,
                  &delivery.quality, &delivery.stack, &delivery.binning.bins, &span,
                  &delivery.binning.low, &delivery.binning.high, &codec);
  delivery.codec = (GcCodecChoice)codec;
  delivery.depth = (GcDepth)depth;
  delivery.binning.span = (GcBinSpan)span;
  return delivery;
}

const char *gc_depth_name(GcDepth depth) {
  return depth == GC_DEPTH_8 ? "8" : depth == GC_DEPTH_16 ? "16" : "float";
}

gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED,
                 _("%s cannot be written with --depth %s. Use --format tif."), format,
                 gc_depth_name(depth));
}
