#include "plugin/batch/procedures.h"

#include <string.h>

GPtrArray *gc_list_procedures(void) {
  GPtrArray *all = g_ptr_array_new();
  const GcProcedure *const others[] = {&gc_histogram_procedure,    &gc_histogram_export_procedure,
                                       &gc_info_procedure,         &gc_batch_procedure,
                                       &gc_batch_window_procedure, &gc_batch_serve_procedure,
                                       &gc_select_object_procedure};

  for (const GcProcedure *procedure = gc_filter_procedures(); procedure->name; procedure++)
    g_ptr_array_add(all, (gpointer)procedure);
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    g_ptr_array_add(all, (gpointer)others[i]);
  return all;
}

const GcProcedure *gc_find_procedure(const char *name) {
  g_autoptr(GPtrArray) procedures = gc_list_procedures();

  for (guint i = 0; i < procedures->len; i++) {
    const GcProcedure *procedure = procedures->pdata[i];

    if (g_str_equal(name + strlen(GC_PROCEDURE_PREFIX), procedure->name))
      return procedure;
  }
  return NULL;
}
