/* The entry of a plug-in for GIMP 3 that has one procedure, which @create makes. */
#pragma once

#include <libgimp/gimp.h>

#define ONE_PROCEDURE_MAIN(name, create)                                                           \
  typedef GimpPlugIn OnePlugIn;                                                                    \
  typedef GimpPlugInClass OnePlugInClass;                                                          \
  G_DEFINE_TYPE(OnePlugIn, one_plug_in, GIMP_TYPE_PLUG_IN)                                         \
  static GList *list_one(G_GNUC_UNUSED GimpPlugIn *plug_in) {                                      \
    return g_list_append(NULL, g_strdup(name));                                                    \
  }                                                                                                \
  static void one_plug_in_class_init(OnePlugInClass *class) {                                      \
    class->query_procedures = list_one;                                                            \
    class->create_procedure = create;                                                              \
    class->set_i18n = NULL;                                                                        \
  }                                                                                                \
  static void one_plug_in_init(G_GNUC_UNUSED OnePlugIn *plug_in) {                                 \
  }                                                                                                \
  GIMP_MAIN(one_plug_in_get_type())
