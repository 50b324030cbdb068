#include "engine/filters/registry.h"

#include "engine/filters/list.h"

#define DECLARE(name) extern const GcFilter gc_##name##_filter;
#define LIST(name) &gc_##name##_filter,

GC_EACH_FILTER(DECLARE)

const GcFilter *const gc_filters[] = {GC_EACH_FILTER(LIST) NULL};

const GcFilter *gc_filter_find(const char *name) {
  for (int i = 0; gc_filters[i]; i++)
    if (g_str_equal(gc_filters[i]->name, name))
      return gc_filters[i];
  return NULL;
}

const GcFilter *gc_filter_find_any(const char *name) {
  return g_str_equal(name, gc_histogram_filter.name) ? &gc_histogram_filter
         : g_str_equal(name, gc_to_srgb_filter.name) ? &gc_to_srgb_filter
                                                     : gc_filter_find(name);
}
