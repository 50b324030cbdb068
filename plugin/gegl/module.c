/* The entry of the GEGL module. Every program that starts GEGL loads it, so it only registers its
 * operations: the first render starts the worker. */
#include "plugin/gegl/engines.h"
#include "plugin/gegl/operation.h"

#include <gegl-plugin.h>
#include <glib/gi18n-lib.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const GeglModuleInfo *gegl_module_query(G_GNUC_UNUSED GTypeModule *module) {
  static const GeglModuleInfo info = {GEGL_MODULE_ABI_VERSION};

  return &info;
}

EXPORTED gboolean gegl_module_register(GTypeModule *module) {
  g_autofree char *locale = gc_module_file("locale");

  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  for (const GcFilter *const *filter = gc_filters; *filter; filter++)
    if (gc_filter_has_operation(*filter))
      gc_operation_register(module, *filter);
  gc_operation_register(module, NULL);
  return TRUE;
}
