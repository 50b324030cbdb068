#include "plugin/gimp2/dispatch.h"

#include "engine/base/error.h"
#include "engine/base/timing.h"
#include "plugin/batch/procedures.h"
#include "plugin/common/host.h"
#include "plugin/gimp2/icons.h"

#include <glib/gi18n-lib.h>

static const GimpParamDef leading_args[] = {
    {GIMP_PDB_INT32, "run-mode", "The run mode { RUN-INTERACTIVE (0), RUN-NONINTERACTIVE (1) }"},
    {GIMP_PDB_IMAGE, "image", "The image"},
    {GIMP_PDB_DRAWABLE, "drawable", "The layer, mask or channel"},
};

static const GimpPDBArgType pdb_types[] = {
    [GC_FIELD_BOOL] = GIMP_PDB_INT32,        [GC_FIELD_INT] = GIMP_PDB_INT32,
    [GC_FIELD_FLOAT] = GIMP_PDB_FLOAT,       [GC_FIELD_STRING] = GIMP_PDB_STRING,
    [GC_FIELD_FLOATS] = GIMP_PDB_FLOATARRAY, [GC_FIELD_IMAGE] = GIMP_PDB_IMAGE};

/* An array takes two definitions: its length comes first. */
static GArray *define_params(const GcField *fields, int count) {
  GArray *defs = g_array_new(FALSE, FALSE, sizeof(GimpParamDef));

  for (const GcField *field = fields; field < fields + count; field++) {
    GimpParamDef length = {GIMP_PDB_INT32, (char *)field->count_name, (char *)field->count_help};
    GimpParamDef def = {pdb_types[field->type], (char *)field->name, (char *)field->help};

    if (field->type == GC_FIELD_FLOATS)
      g_array_append_val(defs, length);
    g_array_append_val(defs, def);
  }
  return defs;
}

static int count_leading_args(const GcProcedure *procedure) {
  return procedure->target != GC_ON_NOTHING ? G_N_ELEMENTS(leading_args) : 1;
}

static void install(const GcProcedure *procedure) {
  g_autofree char *name = g_strconcat(GC_PROCEDURE_PREFIX, procedure->name, NULL);
  g_autoptr(GArray) args = define_params(procedure->args, procedure->n_args);
  g_autoptr(GArray) results = define_params(procedure->results, procedure->n_results);

  g_array_prepend_vals(args, leading_args, (guint)count_leading_args(procedure));
  gimp_install_procedure(
      name, procedure->blurb, procedure->help, "The gimp-cuda authors", "MIT License", "2026",
      gc_has_menu_entry(procedure) ? procedure->label : NULL,
      procedure->target != GC_ON_NOTHING ? "RGB*, GRAY*" : NULL, GIMP_PLUGIN, (int)args->len,
      (int)results->len, (GimpParamDef *)args->data, (GimpParamDef *)results->data);
  if (gc_has_menu_entry(procedure)) {
    g_autofree char *menu = g_strconcat(GC_MENU "/", gc_category_labels[procedure->category], NULL);

    gimp_plugin_menu_register(name, menu);
    gc_icon_register(name, procedure->name);
  }
}

void gc_install_procedures(void) {
  g_autoptr(GPtrArray) procedures = gc_list_procedures();
  g_autofree char *locale = gc_host_program_file("locale");

  gimp_plugin_domain_register(GETTEXT_PACKAGE, locale);
  for (int i = 0; i < GC_N_CATEGORIES; i++)
    gimp_plugin_menu_branch_register(GC_MENU, gc_category_labels[i]);
  for (guint i = 0; i < procedures->len; i++)
    install(procedures->pdata[i]);
}

static GcFieldValue read_arg(const GimpParam *arg) {
  if (arg->type == GIMP_PDB_STRING) /* scripts can pass NULL */
    return (GcFieldValue){.text = arg->data.d_string ? arg->data.d_string : ""};
  return (GcFieldValue){.number =
                            arg->type == GIMP_PDB_FLOAT ? arg->data.d_float : arg->data.d_int32};
}

/* GIMP checks the types of the arguments that it is given, but not their number. */
static gboolean call(const GcProcedure *procedure, const GcWindows *windows, int n_args,
                     const GimpParam *args, GcFieldValue *results, GError **error) {
  int mode = n_args > 0 ? args[0].data.d_int32 : GIMP_RUN_NONINTERACTIVE;
  int n_leading = count_leading_args(procedure), n_all = n_leading + procedure->n_args;
  gboolean complete = n_args == n_all;

  if (mode < GIMP_RUN_INTERACTIVE || mode > GIMP_RUN_WITH_LAST_VALS)
    return gc_fail(error, GC_ERROR_INPUT, _("run-mode is %d; allowed: 0, 1, 2"), mode);
  if (!procedure->has_dialog)
    mode = GIMP_RUN_NONINTERACTIVE;
  if (mode == GIMP_RUN_NONINTERACTIVE ? !complete : n_args < n_leading)
    return gc_fail(error, GC_ERROR_INPUT, _("Wrong number of arguments: got %d, and %s takes %d."),
                   n_args, procedure->name, n_all);

  g_autofree GcFieldValue *values = g_new0(GcFieldValue, procedure->n_args);
  GcCall call = {
      .procedure = procedure, .mode = mode, .args = values, .results = results, .windows = windows};

  if (procedure->target != GC_ON_NOTHING)
    call.drawables = (GcDrawables){&args[n_leading - 1].data.d_drawable, 1};
  for (; mode == GIMP_RUN_NONINTERACTIVE && call.n_args < procedure->n_args; call.n_args++)
    values[call.n_args] = read_arg(&args[n_leading + call.n_args]);
  return procedure->run(&call, error);
}

/* This and reply_with_error() return the length of the reply. */
static int reply_with_results(const GcProcedure *procedure, const GcFieldValue *results,
                              GimpParam *reply) {
  int length = 1;

  reply[0].data.d_status = GIMP_PDB_SUCCESS;
  for (int i = 0; i < procedure->n_results; i++) {
    GcFieldType type = procedure->results[i].type;

    if (type == GC_FIELD_FLOATS) {
      reply[length++] = (GimpParam){GIMP_PDB_INT32, {.d_int32 = results[i].count}};
      reply[length++] = (GimpParam){GIMP_PDB_FLOATARRAY, {.d_floatarray = results[i].floats}};
    } else if (type == GC_FIELD_IMAGE) {
      reply[length++] = (GimpParam){GIMP_PDB_IMAGE, {.d_image = results[i].image}};
    } else if (type == GC_FIELD_STRING) {
      reply[length++] = (GimpParam){GIMP_PDB_STRING, {.d_string = (char *)results[i].text}};
    } else {
      reply[length++] = (GimpParam){GIMP_PDB_INT32, {.d_int32 = (gint32)results[i].number}};
    }
  }
  return length;
}

static int reply_with_error(const GcProcedure *procedure, const GError *error, GimpParam *reply) {
  g_autoptr(GArray) results = define_params(procedure->results, procedure->n_results);
  int length = 1;

  if (g_error_matches(error, GC_ERROR, GC_ERROR_CANCELLED)) {
    reply[0].data.d_status = GIMP_PDB_CANCEL;
    return length;
  }
  if (!g_error_matches(error, GC_ERROR, GC_ERROR_INPUT))
    reply[0].data.d_status = GIMP_PDB_EXECUTION_ERROR;
  reply[length++] =
      (GimpParam){GIMP_PDB_STRING, {.d_string = g_utf8_make_valid(error->message, -1)}};
  /* GIMP would pad a short reply with the declared arrays, take the message for the length of one,
   * and crash. */
  while (length <= (int)results->len)
    reply[length++] = (GimpParam){GIMP_PDB_INT32, {.d_int32 = 0}};
  return length;
}

void gc_dispatch(const GcWindows *windows, const char *name, int n_args, const GimpParam *args,
                 int *n_results, GimpParam **results) {
  static GimpParam reply[1 + 2 * GC_MAX_RESULTS];
  gint64 since = g_get_monotonic_time();
  const GcProcedure *procedure = gc_find_procedure(name);
  GcFieldValue values[GC_MAX_RESULTS] = {0};
  g_autoptr(GError) error = NULL;

  gc_host_bind_translations();
  *results = reply;
  *n_results = 1;
  reply[0] = (GimpParam){GIMP_PDB_STATUS, {.d_status = GIMP_PDB_CALLING_ERROR}};
  if (!procedure)
    return;

  if (!windows && procedure->has_dialog && n_args > 0 &&
      args[0].data.d_int32 == GIMP_RUN_INTERACTIVE) {
    GimpRunProc run_with_windows =
        (GimpRunProc)gc_host_load_windows("gc_dispatch_with_windows", &error);

    if (run_with_windows) {
      run_with_windows(name, n_args, args, n_results, results);
      return;
    }
  } else if (call(procedure, windows, n_args, args, values, &error)) {
    *n_results = reply_with_results(procedure, values, reply);
  }
  if (error)
    *n_results = reply_with_error(procedure, error, reply);
  gc_timing_print(name, since);
}
