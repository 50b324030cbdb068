#include "plugin/gegl/properties.h"

#include <gegl-plugin.h>
#include <glib/gi18n-lib.h>

#define FLAGS (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | GEGL_PARAM_PAD_INPUT)
#define RECIPE "recipe"

/* A set of channels is numbered by its mask. */
static const GEnumValue channel_sets[] = {
    {7, "RGB", "rgb"}, {1, "R", "r"},   {2, "G", "g"},   {4, "B", "b"},
    {3, "RG", "rg"},   {5, "RB", "rb"}, {6, "GB", "gb"}, {0}};

static gboolean is_enum(const GcParam *param) {
  return param->type == GC_PARAM_CHOICE || param->type == GC_PARAM_CHANNELS;
}

static gboolean can_be_automatic(const GcParam *param) {
  return gc_param_is_number(param) && !param->default_text;
}

static char *automatic_name(const GcParam *param) {
  return g_strconcat(gc_param_property(param), "-auto", NULL);
}

static char *enum_name(const GcFilter *filter, const GcParam *param) {
  return g_strdelimit(g_strdup_printf("GcChoice_%s_%s", filter->name, param->name), "-", '_');
}

/* A type's values are never freed. */
static const GEnumValue *list_choices(const GcParam *param) {
  GArray *values = g_array_new(TRUE, TRUE, sizeof(GEnumValue));

  for (int i = 0; param->choices[i].name; i++) {
    GEnumValue value = {
        .value = i, .value_name = _(param->choices[i].label), .value_nick = param->choices[i].name};

    g_array_append_val(values, value);
  }
  return (const GEnumValue *)g_array_free(values, FALSE);
}

void gc_properties_register_enums(GTypeModule *module, const GcFilter *filter) {
  for (int i = 0; i < filter->n_params; i++) {
    const GcParam *param = &filter->params[i];
    g_autofree char *name = enum_name(filter, param);

    if (is_enum(param))
      g_type_module_register_enum(
          module, name, param->type == GC_PARAM_CHOICE ? list_choices(param) : channel_sets);
  }
}

static GParamSpec *new_text(const char *name, const char *label, const char *help,
                            const char *start) {
  GParamSpec *spec = g_param_spec_string(name, label, help, start, FLAGS);

  gegl_param_spec_set_property_key(spec, "multiline", "true");
  return spec;
}

static GParamSpec *new_double(const GcParam *param, double start) {
  GParamSpec *spec =
      gegl_param_spec_double(gc_param_property(param), _(param->label), _(param->help), param->min,
                             param->max, start, param->slider_min, param->slider_max, 1, FLAGS);
  double big_step = param->slider_max - param->slider_min > 20  ? 10
                    : param->slider_max - param->slider_min > 2 ? 1
                                                                : 0.1;

  gegl_param_spec_double_set_digits(GEGL_PARAM_SPEC_DOUBLE(spec), param->digits);
  gegl_param_spec_double_set_steps(GEGL_PARAM_SPEC_DOUBLE(spec), big_step / 10, big_step);
  return spec;
}

/* A row of weights has a line of its own. */
static char *starting_text(const GcParam *param) {
  const char *text = param->default_text ? param->default_text : param->suggested_text;
  g_auto(GStrv) rows = g_strsplit(text ? text : "", "; ", -1);

  return g_strjoinv("\n", rows);
}

static GParamSpec *new_property(const GcStep *defaults, int index) {
  const GcParam *param = &defaults->filter->params[index];
  double start = defaults->values[index].set ? defaults->values[index].number : param->suggestion;
  g_autofree char *type = enum_name(defaults->filter, param);
  g_autofree char *text = starting_text(param);

  switch (param->type) {
  case GC_PARAM_INT:
    return gegl_param_spec_int(gc_param_property(param), _(param->label), _(param->help),
                               (int)param->min, (int)param->max, (int)start, (int)param->slider_min,
                               (int)param->slider_max, 1, FLAGS);
  case GC_PARAM_NUMBER:
    return new_double(param, start);
  case GC_PARAM_BOOL:
    return g_param_spec_boolean(gc_param_property(param), _(param->label), _(param->help),
                                start != 0, FLAGS);
  case GC_PARAM_CHOICE:
  case GC_PARAM_CHANNELS:
    return gegl_param_spec_enum(gc_param_property(param), _(param->label), _(param->help),
                                g_type_from_name(type), (int)start, FLAGS);
  default:
    return new_text(gc_param_property(param), _(param->label), _(param->help), text);
  }
}

static void set_unit(GParamSpec *spec, GcUnit unit) {
  if (unit == GC_UNIT_PIXELS) {
    gegl_param_spec_set_property_key(spec, "unit", "pixel-distance");
  } else if (unit == GC_UNIT_DEGREES) {
    gegl_param_spec_set_property_key(spec, "unit", "degree");
    gegl_param_spec_set_property_key(spec, "direction", "cw");
  } else if (unit != GC_UNIT_NONE) {
    gegl_param_spec_set_property_key(spec, "unit", "relative-coordinate");
    gegl_param_spec_set_property_key(spec, "axis", unit == GC_UNIT_OF_WIDTH ? "x" : "y");
  }
}

/* `only_if` in GIMP's words: "1 & kind {zoom, spin}". GIMP can test only choices. */
static GString *translate_condition(const GcFilter *filter, const GcParam *param) {
  g_auto(GStrv) conditions = g_strsplit(param->only_if ? param->only_if : "", " ", -1);
  GString *text = g_string_new("1");

  for (char **condition = conditions; *condition; condition++) {
    g_auto(GStrv) words = g_strsplit_set(*condition, "=|", -1);
    g_autofree char *choices = g_strjoinv(", ", words + 1);
    int subject = gc_filter_find_param(filter, words[0]);

    if (subject >= 0 && is_enum(&filter->params[subject]))
      g_string_append_printf(text, " & %s {%s}", gc_param_property(&filter->params[subject]),
                             choices);
  }
  return text;
}

static void add_param(GPtrArray *specs, const GcStep *defaults, int index) {
  const GcParam *param = &defaults->filter->params[index];
  g_autoptr(GString) sensitive = translate_condition(defaults->filter, param);
  GParamSpec *spec = new_property(defaults, index);

  if (can_be_automatic(param)) {
    g_autofree char *name = automatic_name(param);
    /* Translators: a check box above a setting. %s is that setting's label. */
    g_autofree char *label = g_strdup_printf(_("%s: automatic"), _(param->label));
    GParamSpec *automatic = g_param_spec_boolean(name, label, _(param->help), TRUE, FLAGS);

    gegl_param_spec_set_property_key(automatic, "sensitive", sensitive->str);
    g_ptr_array_add(specs, automatic);
    g_string_append_printf(sensitive, " & ! %s", name);
  }
  gegl_param_spec_set_property_key(spec, "sensitive", sensitive->str);
  set_unit(spec, param->unit);
  g_ptr_array_add(specs, spec);
}

static void add_hidden(GPtrArray *specs, GParamSpec *spec) {
  gegl_param_spec_set_property_key(spec, "visible", "0");
  g_ptr_array_add(specs, spec);
}

/* GIMP's dialogs show only properties that can be written. */
static void add_error(GPtrArray *specs) {
  const GParamFlags flags = G_PARAM_READWRITE | GEGL_PARAM_PAD_INPUT;
  GParamSpec *error =
      g_param_spec_string(GC_PROPERTY_ERROR, _("The picture is left as it is"),
                          _("What is wrong with the values. Setting it has no effect."), "", flags);

  gegl_param_spec_set_property_key(error, "error", "true");
  gegl_param_spec_set_property_key(error, "visible", GC_PROPERTY_HAS_ERROR);
  g_ptr_array_add(specs, error);
  add_hidden(specs, g_param_spec_boolean(GC_PROPERTY_HAS_ERROR, NULL,
                                         _("Whether a value is wrong. Setting it has no effect."),
                                         FALSE, flags));
}

GPtrArray *gc_properties_list(const GcFilter *filter) {
  g_autoptr(GcStep) defaults = filter ? gc_step_new(filter) : NULL;
  GPtrArray *specs = g_ptr_array_new();

  for (int i = 0; filter && i < filter->n_params; i++)
    if (!gc_param_is_file(&filter->params[i]))
      add_param(specs, defaults, i);
  if (!filter)
    g_ptr_array_add(specs,
                    new_text(RECIPE, _("Recipe"),
                             _("A filter's name starts a step, and name=value sets a parameter"),
                             "desaturate\nconvolve kernel=sharpen"));
  add_error(specs);
  if (!filter)
    add_hidden(specs,
               g_param_spec_string(GC_PROPERTY_CALLER, NULL,
                                   _("For the plug-in's own use. Leave it empty."), "", FLAGS));
  return specs;
}

/* An XCF file holds a double as a float, and a picture must not change by being saved. */
static double as_saved(double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.7g", (float)number), NULL);
}

static gboolean read_text(const GValue *value, GcStep *step, int index, GError **error) {
  const char *text = g_value_get_string(value) ? g_value_get_string(value) : "";

  return gc_step_set_text(step, index, text[strspn(text, " \t\r\n")] ? text : "", error);
}

static gboolean read_param(GObject *object, GcStep *step, int index, GError **error) {
  const GcParam *param = &step->filter->params[index];
  g_autofree char *name = automatic_name(param);
  g_auto(GValue) value = G_VALUE_INIT;
  gboolean automatic = FALSE;

  if (can_be_automatic(param))
    g_object_get(object, name, &automatic, NULL);
  if (automatic || gc_param_is_file(param))
    return TRUE;
  g_object_get_property(object, gc_param_property(param), &value);
  switch (param->type) {
  case GC_PARAM_INT:
    return gc_step_set_number(step, index, g_value_get_int(&value), error);
  case GC_PARAM_NUMBER:
    return gc_step_set_number(step, index, as_saved(g_value_get_double(&value)), error);
  case GC_PARAM_BOOL:
    return gc_step_set_number(step, index, g_value_get_boolean(&value) != 0, error);
  case GC_PARAM_CHOICE:
  case GC_PARAM_CHANNELS:
    return gc_step_set_number(step, index, g_value_get_enum(&value), error);
  default:
    return read_text(&value, step, index, error);
  }
}

GcRecipe *gc_properties_read(GObject *object, const GcFilter *filter, GError **error) {
  if (!filter) {
    g_autofree char *text = NULL;

    g_object_get(object, RECIPE, &text, NULL);

    g_autoptr(GcRecipe) recipe = gc_recipe_parse_without_files(text ? text : "", error);

    return recipe && gc_recipe_check_in_gimp(recipe, error) ? g_steal_pointer(&recipe) : NULL;
  }
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  GcStep *step = gc_step_new(filter);
  g_ptr_array_add(recipe, step);
  for (int i = 0; i < filter->n_params; i++)
    if (!read_param(object, step, i, error))
      return NULL;
  return gc_step_check(step, error) ? g_steal_pointer(&recipe) : NULL;
}

char *gc_properties_read_caller(GObject *object) {
  g_autofree char *caller = NULL;

  if (g_object_class_find_property(G_OBJECT_GET_CLASS(object), GC_PROPERTY_CALLER))
    g_object_get(object, GC_PROPERTY_CALLER, &caller, NULL);
  return caller && g_uuid_string_is_valid(caller) ? g_steal_pointer(&caller) : NULL;
}
