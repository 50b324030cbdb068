/* The test driver's part for GIMP 3, which takes each argument's type from the procedure. Replies
 * have the form of 2.10's: an object is its number, and an array comes after its length.
 *
 * The command "describe" gives the type, the name and the help of a procedure's every field, and
 * "append-filter" adds a live filter. */
#include "tests/plug-ins/one-procedure.h"
#include "tests/plug-ins/test-driver.h"

#include <stdlib.h>

enum { INT = 0, FLOAT = 3, STRING = 4, INTS = 5, FLOATS = 8, STRINGS = 9 };

static gpointer object_by_id(GType type, const char *text) {
  int id = (int)strtol(text, NULL, 10);

  if (type == GIMP_TYPE_IMAGE)
    return gimp_image_get_by_id(id);
  if (type == GIMP_TYPE_DRAWABLE_FILTER)
    return gimp_drawable_filter_get_by_id(id);
  return type == GIMP_TYPE_DISPLAY ? (gpointer)gimp_display_get_by_id(id) : gimp_item_get_by_id(id);
}

static void read_objects(GValue *value, const char *text) {
  g_auto(GStrv) ids = g_strsplit(text, ",", -1);
  g_autofree gpointer *objects = g_new0(gpointer, g_strv_length(ids) + 1);

  for (int i = 0; ids[i]; i++)
    objects[i] = object_by_id(GIMP_TYPE_ITEM, ids[i]);
  g_value_set_boxed(value, objects);
}

static void set_argument(GObject *config, const GParamSpec *spec, const char *text) {
  g_auto(GValue) value = G_VALUE_INIT;
  double number = g_ascii_strtod(text, NULL);
  GType type = spec->value_type;

  g_value_init(&value, type);
  if (type == G_TYPE_STRING)
    g_value_set_string(&value, text);
  else if (type == G_TYPE_DOUBLE)
    g_value_set_double(&value, number);
  else if (type == G_TYPE_BOOLEAN)
    g_value_set_boolean(&value, number != 0);
  else if (type == G_TYPE_INT)
    g_value_set_int(&value, (int)number);
  else if (G_TYPE_IS_ENUM(type))
    g_value_set_enum(&value, (int)number);
  else if (type == G_TYPE_FILE)
    g_value_take_object(&value, g_file_new_for_path(text));
  else if (type == GIMP_TYPE_CORE_OBJECT_ARRAY)
    read_objects(&value, text);
  else
    g_value_set_object(&value, object_by_id(type, text));
  g_object_set_property(config, spec->name, &value);
}

static int id_of(gpointer object) {
  int id = -1;

  if (object)
    g_object_get(object, "id", &id, NULL);
  return id;
}

static void write_array(FILE *out, const GValue *value) {
  gpointer *items = g_value_get_boxed(value);
  gboolean texts = G_VALUE_HOLDS(value, G_TYPE_STRV);
  int n = 0;

  while (items && items[n])
    n++;
  fprintf(out, " %d:%d %d:", INT, n, texts ? STRINGS : INTS);
  for (int i = 0; i < n; i++) {
    if (texts)
      write_text(out, items[i]);
    else
      write_number(out, id_of(items[i]));
    fputc(',', out);
  }
}

static void write_floats(FILE *out, const GValue *value) {
  gsize n = 0;
  const double *numbers = gimp_value_get_double_array(value, &n);

  fprintf(out, " %d:%zu %d:", INT, n, FLOATS);
  for (gsize i = 0; i < n; i++) {
    write_number(out, numbers[i]);
    fputc(',', out);
  }
}

static void write_value(FILE *out, const GValue *value) {
  g_auto(GValue) whole = G_VALUE_INIT;

  g_value_init(&whole, G_TYPE_INT);
  if (G_VALUE_HOLDS_STRING(value)) {
    fprintf(out, " %d:", STRING);
    write_text(out, g_value_get_string(value));
  } else if (G_VALUE_HOLDS_DOUBLE(value)) {
    fprintf(out, " %d:", FLOAT);
    write_number(out, g_value_get_double(value));
  } else if (GIMP_VALUE_HOLDS_DOUBLE_ARRAY(value)) {
    write_floats(out, value);
  } else if (G_VALUE_HOLDS(value, G_TYPE_STRV) || GIMP_VALUE_HOLDS_CORE_OBJECT_ARRAY(value)) {
    write_array(out, value);
  } else if (G_VALUE_HOLDS_OBJECT(value)) {
    fprintf(out, " %d:%d", INT, id_of(g_value_get_object(value)));
  } else if (g_value_transform(value, &whole)) {
    fprintf(out, " %d:%d", INT, g_value_get_int(&whole));
  }
}

static void write_specs(FILE *out, GParamSpec **specs, int n) {
  fprintf(out, " %d:", STRINGS);
  for (int i = 0; i < n; i++) {
    g_autofree char *text = g_strdup_printf("%s %s %s", g_type_name(specs[i]->value_type),
                                            specs[i]->name, g_param_spec_get_blurb(specs[i]));

    write_text(out, text);
    fputc(',', out);
  }
}

static void describe(GimpProcedure *procedure, FILE *out) {
  int n = 0;
  GParamSpec **specs = gimp_procedure_get_arguments(procedure, &n);

  fprintf(out, "0 %d:%d", INT, GIMP_PDB_SUCCESS);
  write_specs(out, specs, n);
  specs = gimp_procedure_get_return_values(procedure, &n);
  write_specs(out, specs, n);
}

static void run_with(GimpProcedure *procedure, char *const *fields, FILE *out) {
  g_autoptr(GimpProcedureConfig) config = gimp_procedure_create_config(procedure);
  int n = 0;
  GParamSpec **specs = gimp_procedure_get_arguments(procedure, &n);

  for (int i = 0; i < n && fields[i]; i++) {
    g_autofree char *text = field_text(fields[i]);

    set_argument(G_OBJECT(config), specs[i], text);
  }

  gint64 start = g_get_monotonic_time();
  GimpValueArray *results = gimp_procedure_run_config(procedure, config);

  fprintf(out, "%" G_GINT64_FORMAT, g_get_monotonic_time() - start);
  for (int i = 0; i < gimp_value_array_length(results); i++)
    write_value(out, gimp_value_array_index(results, i));
  gimp_value_array_unref(results);
}

GcObject drawable_by_id(int id) {
  return gimp_drawable_get_by_id(id);
}

/* The fields are a layer, an operation, and then the names and values of properties of text. */
static void append_filter(char *const *fields, FILE *out) {
  g_autofree char *id = field_text(fields[0]), *operation = field_text(fields[1]);
  GimpDrawable *layer = object_by_id(GIMP_TYPE_ITEM, id);
  GimpDrawableFilter *filter = gimp_drawable_filter_new(layer, operation, "");

  for (fields += 2; *fields; fields += 2) {
    g_autofree char *key = field_text(fields[0]), *text = field_text(fields[1]);

    g_object_set(gimp_drawable_filter_get_config(filter), key, text, NULL);
  }
  gimp_drawable_append_filter(layer, filter);
  fprintf(out, "0 %d:%d %d:%d", INT, GIMP_PDB_SUCCESS, INT, id_of(filter));
}

void call_procedure(const char *name, char *const *fields, FILE *out) {
  if (g_str_equal(name, "append-filter")) {
    append_filter(fields, out);
    return;
  }

  g_autofree char *subject = g_str_equal(name, "describe") ? field_text(fields[0]) : NULL;
  GimpProcedure *procedure = gimp_pdb_lookup_procedure(gimp_get_pdb(), subject ? subject : name);

  if (!procedure)
    fprintf(out, "0 %d:%d %d:no%%20such%%20procedure", INT, GIMP_PDB_CALLING_ERROR, STRING);
  else if (subject)
    describe(procedure, out);
  else
    run_with(procedure, fields, out);
}

static GimpValueArray *run(GimpProcedure *procedure, G_GNUC_UNUSED GimpRunMode mode,
                           G_GNUC_UNUSED const char *command,
                           G_GNUC_UNUSED GimpProcedureConfig *config, G_GNUC_UNUSED gpointer data) {
  gimp_plug_in_set_pdb_error_handler(gimp_get_plug_in(), GIMP_PDB_ERROR_HANDLER_PLUGIN);
  serve();
  return gimp_procedure_new_return_values(procedure, GIMP_PDB_SUCCESS, NULL);
}

static GimpProcedure *create(GimpPlugIn *plug_in, const char *name) {
  return gimp_batch_procedure_new(plug_in, name, name, GIMP_PDB_PROC_TYPE_PLUGIN, run, NULL, NULL);
}

ONE_PROCEDURE_MAIN("test-driver", create)
