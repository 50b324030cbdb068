#include "engine/api/filter.h"

#include <glib/gi18n-lib.h>

const char *const gc_category_labels[GC_N_CATEGORIES] = {
    /* Translators: the five submenus. GIMP 3 sorts them, so choose words that sort as these do:
     * Basics, Blur and Convolution, Colours, Recipes and Batch, Technical. */
    [GC_CATEGORY_BASICS] = N_("Basics"),
    [GC_CATEGORY_BLUR] = N_("Blur and Convolution"),
    [GC_CATEGORY_COLORS] = N_("Colours"),
    [GC_CATEGORY_RECIPES] = N_("Recipes and Batch"),
    [GC_CATEGORY_TECHNICAL] = N_("Technical")};

int gc_filter_find_param(const GcFilter *filter, const char *name) {
  for (int i = 0; i < filter->n_params; i++)
    if (g_str_equal(filter->params[i].name, name))
      return i;
  return -1;
}

gboolean gc_filter_needs_file(const GcFilter *filter) {
  for (int i = 0; i < filter->n_params; i++)
    if (filter->params[i].required)
      return TRUE;
  return filter->needs_model || filter->needs_reader;
}

gboolean gc_filter_has_operation(const GcFilter *filter) {
  return !filter->needs && !gc_filter_needs_file(filter);
}

gboolean gc_filter_has_operation_in_menu(const GcFilter *filter) {
  return gc_filter_has_operation(filter) && gc_filter_has_menu_entry(filter) &&
         !filter->needs_editor;
}
