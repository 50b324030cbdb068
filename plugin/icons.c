#include "icons.h"

#include "host.h"

#include <libgimp/gimp.h>

void gc_icon_register(const char *procedure_name, const char *icon_name) {
  g_autofree char *name = g_strdup_printf("icons/%s.svg", icon_name);
  g_autofree char *path = gc_host_program_file(name);

  if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
    gimp_plugin_icon_register(procedure_name, GIMP_ICON_TYPE_IMAGE_FILE, (const guint8 *)path);
}
