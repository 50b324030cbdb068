/* The test driver's part for GIMP 2.10, which is told each argument's type. */
#include "tests/plug-ins/test-driver.h"

#include <stdlib.h>

static GimpParam read_value(const char *field) {
  GimpParam param = {.type = (GimpPDBArgType)strtol(field, NULL, 10)};
  char *text = field_text(field);

  if (param.type == GIMP_PDB_STRING) {
    param.data.d_string = text;
    return param;
  }
  g_auto(GStrv) items = g_strsplit(text, ",", -1);
  guint n = g_strv_length(items);
  if (param.type == GIMP_PDB_FLOAT) {
    param.data.d_float = g_ascii_strtod(text, NULL);
  } else if (param.type == GIMP_PDB_FLOATARRAY) {
    param.data.d_floatarray = g_new(double, n);
    for (guint i = 0; i < n; i++)
      param.data.d_floatarray[i] = g_ascii_strtod(items[i], NULL);
  } else if (param.type == GIMP_PDB_INT32ARRAY) {
    param.data.d_int32array = g_new(gint32, n);
    for (guint i = 0; i < n; i++)
      param.data.d_int32array[i] = (gint32)strtol(items[i], NULL, 10);
  } else {
    param.data.d_int32 = (gint32)strtol(text, NULL, 10);
  }
  g_free(text);
  return param;
}

static void write_value(FILE *out, const GimpParam *param) {
  GimpPDBArgType type = param->type;

  fprintf(out, " %d:", type);
  if (type == GIMP_PDB_STRING) {
    write_text(out, param->data.d_string);
  } else if (type == GIMP_PDB_FLOAT) {
    write_number(out, param->data.d_float);
  } else if (type == GIMP_PDB_FLOATARRAY || type == GIMP_PDB_INT32ARRAY ||
             type == GIMP_PDB_STRINGARRAY) {
    for (int i = 0; i < param[-1].data.d_int32; i++) {
      if (type == GIMP_PDB_STRINGARRAY)
        write_text(out, param->data.d_stringarray[i]);
      else
        write_number(out, type == GIMP_PDB_FLOATARRAY ? param->data.d_floatarray[i]
                                                      : param->data.d_int32array[i]);
      fputc(',', out);
    }
  } else {
    fprintf(out, "%d", param->data.d_int32);
  }
}

GcObject drawable_by_id(int id) {
  return id;
}

void call_procedure(const char *name, char *const *fields, FILE *out) {
  int n = (int)g_strv_length((GStrv)fields), n_results = 0;
  GimpParam *args = g_new(GimpParam, n);

  for (int i = 0; i < n; i++)
    args[i] = read_value(fields[i]);

  gint64 start = g_get_monotonic_time();
  GimpParam *results = gimp_run_procedure2(name, &n_results, n, args);

  fprintf(out, "%" G_GINT64_FORMAT, g_get_monotonic_time() - start);
  for (int i = 0; i < n_results; i++)
    write_value(out, &results[i]);
  gimp_destroy_params(results, n_results);
  gimp_destroy_params(args, n);
}

static void run(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int n_args,
                G_GNUC_UNUSED const GimpParam *args, int *n_results, GimpParam **results) {
  static GimpParam status = {GIMP_PDB_STATUS, {.d_status = GIMP_PDB_SUCCESS}};

  gimp_plugin_enable_precision();
  gimp_plugin_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
  serve();
  *n_results = 1;
  *results = &status;
}

static void query(void) {
  static const GimpParamDef args[] = {{GIMP_PDB_INT32, "run-mode", "Ignored"},
                                      {GIMP_PDB_STRING, "code", "Ignored"}};

  /* With these arguments it can be GIMP's batch interpreter. */
  gimp_install_procedure("test-driver", "", "", "", "", "", NULL, NULL, GIMP_PLUGIN,
                         G_N_ELEMENTS(args), 0, args, NULL);
}

const GimpPlugInInfo PLUG_IN_INFO = {NULL, NULL, query, run};

MAIN()
