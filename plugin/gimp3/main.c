/* The entry of the plug-in's program for GIMP 3. */
#include "plugin/batch/procedures.h"
#include "plugin/gimp3/dispatch.h"

typedef GimpPlugIn GcPlugIn;
typedef GimpPlugInClass GcPlugInClass;

G_DEFINE_TYPE(GcPlugIn, gc_plug_in, GIMP_TYPE_PLUG_IN)

static GList *query_procedures(G_GNUC_UNUSED GimpPlugIn *plug_in) {
  g_autoptr(GPtrArray) procedures = gc_list_procedures();
  GList *names = NULL;

  for (guint i = 0; i < procedures->len; i++) {
    const GcProcedure *procedure = procedures->pdata[i];

    names = g_list_append(names, g_strconcat(GC_PROCEDURE_PREFIX, procedure->name, NULL));
  }
  return names;
}

/* We bind our catalogues ourselves, and leave the process's default domain alone. */
static gboolean set_i18n(G_GNUC_UNUSED GimpPlugIn *plug_in, G_GNUC_UNUSED const char *name,
                         G_GNUC_UNUSED char **domain, G_GNUC_UNUSED char **folder) {
  return FALSE;
}

static void gc_plug_in_class_init(GcPlugInClass *class) {
  class->query_procedures = query_procedures;
  class->create_procedure = gc_create_procedure;
  class->set_i18n = set_i18n;
  /* libgimp cannot take in a parasite from GIMP before something has named its type. */
  g_type_ensure(GIMP_TYPE_PARASITE);
}

static void gc_plug_in_init(G_GNUC_UNUSED GcPlugIn *plug_in) {
}

GIMP_MAIN(gc_plug_in_get_type())
