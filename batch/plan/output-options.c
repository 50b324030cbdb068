#include "batch/plan/output-options.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

#define NUMBERS "bbbbbbiibiiddi"
#define OTHERS "ibimsms"
#define FIELDS "(" NUMBERS "@ai" OTHERS ")"

const char *const gc_codec_names[] = {"auto", "cpu", "gpu", NULL};

char *gc_output_options_to_text(const GcOutputOptions *options) {
  g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_new(
      FIELDS, options->strip, options->strip_gps, options->srgb, options->use_profile,
      options->keep_dates, options->keep_attachments, (int)options->depth, options->quality,
      options->stack, options->binning.bins, (int)options->binning.span, options->binning.low,
      options->binning.high, (int)options->codec,
      g_variant_new_fixed_array(G_VARIANT_TYPE_INT32, options->sizes, (gsize)options->n_sizes,
                                sizeof(int)),
      options->max_kb, options->progressive, options->subsampling, options->rights.copyright,
      options->rights.artist));

  return g_variant_print(fields, TRUE);
}

GcOutputOptions gc_output_options_from_text(const char *text) {
  g_autoptr(GVariant) fields =
      g_variant_parse(G_VARIANT_TYPE("(" NUMBERS "ai" OTHERS ")"), text, NULL, NULL, NULL);
  GcOutputOptions options = {0};
  int depth = GC_DEPTH_OWN, span = GC_SPAN_USUAL, codec = GC_CODEC_AUTO;
  g_autoptr(GVariant) sizes = NULL;
  g_autofree char *copyright = NULL, *artist = NULL;

  if (!fields)
    return options;
  g_variant_get(fields, FIELDS, &options.strip, &options.strip_gps, &options.srgb,
                &options.use_profile, &options.keep_dates, &options.keep_attachments, &depth,
                &options.quality, &options.stack, &options.binning.bins, &span,
                &options.binning.low, &options.binning.high, &codec, &sizes, &options.max_kb,
                &options.progressive, &options.subsampling, &copyright, &artist);
  options.n_sizes = (int)MIN(g_variant_n_children(sizes), GC_MAX_SIZES);
  for (int i = 0; i < options.n_sizes; i++)
    g_variant_get_child(sizes, (gsize)i, "i", &options.sizes[i]);
  options.rights = (GcRights){g_intern_string(copyright), g_intern_string(artist)};
  options.codec = (GcCodecChoice)codec;
  options.depth = (GcDepth)depth;
  options.binning.span = (GcBinSpan)span;
  return options;
}

GcRecipe *gc_recipe_with_size(const GcRecipe *recipe, int size) {
  g_autofree char *text = g_strdup_printf("resize width=%d height=%d", size, size);
  GcRecipe *whole = recipe ? gc_recipe_copy(recipe) : size ? gc_recipe_new() : NULL;

  if (size)
    g_ptr_array_extend_and_steal(whole, gc_recipe_parse(text, NULL));
  return whole;
}

const char *gc_depth_name(GcDepth depth) {
  return depth == GC_DEPTH_8 ? "8" : depth == GC_DEPTH_16 ? "16" : "float";
}

gboolean gc_fail_at_depth(const char *format, GcDepth depth, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED,
                 _("%s cannot be written with --depth %s. Use --format tif."), format,
                 gc_depth_name(depth));
}
