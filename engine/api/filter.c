#include "engine/api/filter.h"

#include <glib/gi18n-lib.h>

const char *const gc_category_labels[GC_N_CATEGORIES] = {[GC_CATEGORY_GENERIC] = N_("Generic"),
                                                         [GC_CATEGORY_COLORS] = N_("Colours"),
                                                         [GC_CATEGORY_BLUR] = N_("Blur"),
                                                         [GC_CATEGORY_ENHANCE] = N_("Enhance")};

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
  return FALSE;
}

gboolean gc_filter_has_operation(const GcFilter *filter) {
  return !filter->needs && !gc_filter_needs_file(filter);
}
