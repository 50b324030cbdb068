#include "plugin/gimp3/dispatch.h"

#include "engine/base/error.h"
#include "engine/base/timing.h"
#include "plugin/batch/procedures.h"
#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>

static int count_args(const GcProcedure *procedure) {
  return procedure->n_args + procedure->n_named_args;
}

static GcFieldValue read_arg(GimpProcedureConfig *config, const GcField *field, GPtrArray *texts) {
  g_auto(GValue) value = G_VALUE_INIT;

  g_value_init(&value, field->type == GC_FIELD_STRING ? G_TYPE_STRING : G_TYPE_DOUBLE);
  if (field->type == GC_FIELD_BOOL) {
    gboolean truth = FALSE;

    g_object_get(config, field->name, &truth, NULL);
    return (GcFieldValue){.number = truth};
  }
  g_object_get_property(G_OBJECT(config), field->name, &value);
  if (field->type != GC_FIELD_STRING)
    return (GcFieldValue){.number = g_value_get_double(&value)};

  char *text = g_value_get_string(&value) ? g_value_dup_string(&value) : g_strdup("");

  g_ptr_array_add(texts, text);
  return (GcFieldValue){.text = text};
}

static gboolean call(const GcProcedure *procedure, const GcWindows *windows,
                     const GcGimpCall *gimp_call, GcFieldValue *results, GError **error) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  g_autofree GcFieldValue *args = g_new(GcFieldValue, count_args(procedure));
  GcCall call = {.procedure = procedure,
                 .mode = procedure->has_dialog ? gimp_call->mode : GIMP_RUN_NONINTERACTIVE,
                 .drawables.items = (const GcObject *)gimp_call->drawables,
                 .args = args,
                 .n_args = count_args(procedure),
                 .results = results,
                 .windows = windows};

  while (gimp_call->drawables && gimp_call->drawables[call.drawables.count])
    call.drawables.count++;
  if (procedure->target != GC_ON_NOTHING && call.drawables.count == 0)
    return gc_fail(error, GC_ERROR_INPUT, _("drawables is empty. Give a layer, mask or channel."));
  if (procedure->target == GC_ON_ONE_DRAWABLE && call.drawables.count > 1)
    return gc_fail(error, GC_ERROR_INPUT, _("%s takes one drawable, and got %d."), procedure->name,
                   call.drawables.count);
  for (int i = 0; i < call.n_args; i++)
    args[i] = read_arg(gimp_call->config, &procedure->args[i], texts);
  return procedure->run(&call, error);
}

static GimpValueArray *reply_with_results(GimpProcedure *to, const GcProcedure *procedure,
                                          const GcFieldValue *results) {
  GimpValueArray *reply = gimp_procedure_new_return_values(to, GIMP_PDB_SUCCESS, NULL);

  for (int i = 0; i < procedure->n_results; i++) {
    GValue *value = gimp_value_array_index(reply, 1 + i);

    if (procedure->results[i].type == GC_FIELD_FLOATS)
      gimp_value_set_double_array(value, results[i].floats, (gsize)results[i].count);
    else if (procedure->results[i].type == GC_FIELD_IMAGE)
      g_value_set_object(value, results[i].image);
    else if (procedure->results[i].type == GC_FIELD_STRING)
      g_value_set_string(value, results[i].text);
    else
      g_value_set_int(value, (int)results[i].number);
  }
  return reply;
}

static GimpValueArray *reply_with_error(GimpProcedure *to, const GError *error) {
  g_autofree char *message = g_utf8_make_valid(error->message, -1);

  if (g_error_matches(error, GC_ERROR, GC_ERROR_CANCELLED))
    return gimp_procedure_new_return_values(to, GIMP_PDB_CANCEL, NULL);
  return gimp_procedure_new_return_values(to,
                                          g_error_matches(error, GC_ERROR, GC_ERROR_INPUT)
                                              ? GIMP_PDB_CALLING_ERROR
                                              : GIMP_PDB_EXECUTION_ERROR,
                                          g_error_new_literal(error->domain, error->code, message));
}

GimpValueArray *gc_dispatch(const GcWindows *windows, const GcGimpCall *gimp_call) {
  const char *name = gimp_procedure_get_name(gimp_call->procedure);
  const GcProcedure *procedure = gc_find_procedure(name);
  gint64 since = g_get_monotonic_time();
  GcFieldValue results[GC_MAX_RESULTS] = {0};
  g_autoptr(GError) error = NULL;

  if (!windows && procedure->has_dialog && gimp_call->mode == GIMP_RUN_INTERACTIVE) {
    GimpValueArray *(*with_windows)(const GcGimpCall *) =
        gc_host_load_windows("gc_dispatch_with_windows", &error);

    return with_windows ? with_windows(gimp_call) : reply_with_error(gimp_call->procedure, error);
  }

  gboolean done = call(procedure, windows, gimp_call, results, &error);

  gc_timing_print(name, since);
  return done ? reply_with_results(gimp_call->procedure, procedure, results)
              : reply_with_error(gimp_call->procedure, error);
}

static GimpValueArray *run_on_drawables(GimpProcedure *procedure, GimpRunMode mode,
                                        G_GNUC_UNUSED GimpImage *image, GimpDrawable **drawables,
                                        GimpProcedureConfig *config, G_GNUC_UNUSED gpointer data) {
  return gc_dispatch(NULL, &(GcGimpCall){procedure, mode, drawables, config});
}

static GimpValueArray *run_without_image(GimpProcedure *procedure, GimpProcedureConfig *config,
                                         G_GNUC_UNUSED gpointer data) {
  GcGimpCall gimp_call = {.procedure = procedure, .config = config};

  g_object_get(config, "run-mode", &gimp_call.mode, NULL);
  return gc_dispatch(NULL, &gimp_call);
}

static GimpValueArray *run_interpreter(GimpProcedure *procedure, G_GNUC_UNUSED GimpRunMode mode,
                                       const char *command,
                                       G_GNUC_UNUSED GimpProcedureConfig *config,
                                       G_GNUC_UNUSED gpointer data) {
  g_autoptr(GError) error = NULL;

  if (!gc_batch_serve_procedure.run(&(GcCall){.args = &(GcFieldValue){.text = command}}, &error))
    return reply_with_error(procedure, error);
  return gimp_procedure_new_return_values(procedure, GIMP_PDB_SUCCESS, NULL);
}

/* Ranges and choices are in the help, and the procedure checks them. Were they declared, a Python
 * script's wrong value would only be logged, and the call would run with the default. */
static void add_arg(GimpProcedure *to, const GcField *field) {
  const GParamFlags flags = G_PARAM_READWRITE;
  const char *name = field->name, *help = field->help;

  if (field->type == GC_FIELD_BOOL)
    gimp_procedure_add_boolean_argument(to, name, name, help, field->number != 0, flags);
  else if (field->type == GC_FIELD_INT)
    gimp_procedure_add_int_argument(to, name, name, help, G_MININT, G_MAXINT, (int)field->number,
                                    flags);
  else if (field->type == GC_FIELD_FLOAT)
    gimp_procedure_add_double_argument(to, name, name, help, -G_MAXDOUBLE, G_MAXDOUBLE,
                                       field->number, flags);
  else
    gimp_procedure_add_string_argument(to, name, name, help, field->text ? field->text : "", flags);
}

static void add_result(GimpProcedure *to, const GcField *field) {
  const GParamFlags flags = G_PARAM_READWRITE;
  const char *name = field->name, *help = field->help;

  if (field->type == GC_FIELD_FLOATS)
    gimp_procedure_add_double_array_return_value(to, name, name, help, flags);
  else if (field->type == GC_FIELD_IMAGE)
    gimp_procedure_add_image_return_value(to, name, name, help, FALSE, flags);
  else if (field->type == GC_FIELD_STRING)
    gimp_procedure_add_string_return_value(to, name, name, help, "", flags);
  else
    gimp_procedure_add_int_return_value(to, name, name, help, 0, G_MAXINT, 0, flags);
}

static GimpProcedure *new_procedure(GimpPlugIn *plug_in, const char *name,
                                    const GcProcedure *procedure) {
  const GimpPDBProcType type = GIMP_PDB_PROC_TYPE_PLUGIN;

  if (procedure->target == GC_ON_NOTHING) {
    GimpProcedure *made = gimp_procedure_new(plug_in, name, type, run_without_image, NULL, NULL);

    gimp_procedure_add_enum_argument(made, "run-mode", "Run mode", "The run mode",
                                     GIMP_TYPE_RUN_MODE, GIMP_RUN_NONINTERACTIVE,
                                     G_PARAM_READWRITE);
    gimp_procedure_set_sensitivity_mask(made, GIMP_PROCEDURE_SENSITIVE_ALWAYS);
    return made;
  }

  GimpProcedure *made = gimp_image_procedure_new(plug_in, name, type, run_on_drawables, NULL, NULL);

  gimp_procedure_set_image_types(made, "RGB*, GRAY*");
  gimp_procedure_set_sensitivity_mask(
      made, GIMP_PROCEDURE_SENSITIVE_DRAWABLE |
                (procedure->target == GC_ON_DRAWABLES ? GIMP_PROCEDURE_SENSITIVE_DRAWABLES : 0));
  return made;
}

static gboolean is_in_menu(const GcProcedure *procedure) {
  return gc_has_menu_entry(procedure) &&
         !(procedure->filter && gc_filter_has_operation_in_menu(procedure->filter));
}

static void add_to_menu(GimpProcedure *made, const GcProcedure *procedure) {
  g_autofree char *name = g_strdup_printf("icons/%s.svg", procedure->name);
  g_autofree char *path = gc_host_program_file(name);
  g_autoptr(GFile) icon = g_file_new_for_path(path);
  g_autofree char *menu =
      g_strconcat(GC_MENU "/", _(gc_category_labels[procedure->category]), NULL);

  gimp_procedure_set_menu_label(made, _(procedure->label));
  gimp_procedure_add_menu_path(made, menu);
  /* Where there is no loader for SVG, as on a server, GIMP would complain about each icon. */
  if (gdk_pixbuf_get_file_info(path, NULL, NULL))
    gimp_procedure_set_icon_file(made, icon);
}

GimpProcedure *gc_create_procedure(GimpPlugIn *plug_in, const char *name) {
  const GcProcedure *procedure = gc_find_procedure(name);
  GimpProcedure *made;

  if (!procedure)
    return NULL;
  gc_host_bind_translations();
  if (procedure == &gc_batch_serve_procedure) {
    made = gimp_batch_procedure_new(plug_in, name, PACKAGE "-batch", GIMP_PDB_PROC_TYPE_PLUGIN,
                                    run_interpreter, NULL, NULL);
  } else {
    made = new_procedure(plug_in, name, procedure);
    for (int i = 0; i < count_args(procedure); i++)
      add_arg(made, &procedure->args[i]);
  }
  for (int i = 0; i < procedure->n_results; i++)
    add_result(made, &procedure->results[i]);
  gimp_procedure_set_documentation(made, _(procedure->blurb), procedure->help, name);
  gimp_procedure_set_attribution(made, "The gimp-cuda authors", "MIT License", "2026");
  if (is_in_menu(procedure))
    add_to_menu(made, procedure);
  return made;
}
