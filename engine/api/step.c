#include "engine/api/step.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/kernel-text/parse.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* Sums of larger weights could overflow a float. */
#define MAX_WEIGHT 1e30

static const char channel_letters[] = "rgb";

static void replace_value(GcValue *value, GcValue with) {
  g_free(value->text);
  gc_kernel_free(value->kernel);
  g_clear_pointer(&value->asset, gc_asset_unref);
  *value = with;
}

GcStep *gc_step_new(const GcFilter *filter) {
  GcStep *step = g_new(GcStep, 1);

  *step = (GcStep){filter, g_new0(GcValue, filter->n_params)};
  for (int i = 0; i < filter->n_params; i++)
    if (filter->params[i].default_text &&
        !gc_step_set_text(step, i, filter->params[i].default_text, NULL))
      g_error("%s: the default of %s is not legal", filter->name, filter->params[i].name);
  return step;
}

GcStep *gc_step_copy(const GcStep *step) {
  GcStep *copy = g_new(GcStep, 1);

  *copy = (GcStep){step->filter, g_new(GcValue, step->filter->n_params)};
  for (int i = 0; i < step->filter->n_params; i++) {
    const GcValue *value = &step->values[i];

    copy->values[i] = (GcValue){.set = value->set,
                                .number = value->number,
                                .text = g_strdup(value->text),
                                .kernel = value->kernel ? gc_kernel_copy(value->kernel) : NULL,
                                .asset = value->asset ? gc_asset_ref(value->asset) : NULL};
  }
  return copy;
}

void gc_step_free(GcStep *step) {
  if (!step)
    return;
  for (int i = 0; i < step->filter->n_params; i++)
    replace_value(&step->values[i], (GcValue){0});
  g_free(step->values);
  g_free(step);
}

static char *number_text(double number) {
  GString *text = g_string_new(NULL);

  gc_text_append_number(text, number);
  return g_string_free(text, FALSE);
}

char *gc_param_describe(const GcParam *param) {
  g_autofree char *min = number_text(param->min);
  g_autofree char *max = number_text(param->max);
  GString *names = NULL;

  switch (param->type) {
  case GC_PARAM_INT:
    return g_strdup_printf(_("a whole number from %s to %s"), min, max);
  case GC_PARAM_NUMBER:
    if (param->unit == GC_UNIT_RATIO)
      return g_strdup(_("width:height, such as 3:2"));
    return g_strdup_printf(param->default_text ? _("%s to %s") : _("%s to %s, or auto"), min, max);
  case GC_PARAM_BOOL:
    return g_strdup("true, false");
  case GC_PARAM_CHOICE:
    names = g_string_new(NULL);
    for (const GcChoice *choice = param->choices; choice->name; choice++)
      g_string_append_printf(names, "%s%s", names->len ? ", " : "", choice->name);
    return g_string_free(names, FALSE);
  case GC_PARAM_CHANNELS:
    return g_strdup(_("any of the letters r, g and b"));
  case GC_PARAM_KERNEL:
    return g_strdup(_("a kernel's name or its weights, up to 255x255"));
  case GC_PARAM_FILE:
    return g_strdup(_("the path of a kernel file"));
  case GC_PARAM_TABLE:
    g_assert(param->reader);
    return g_strdup(_(param->reader->what));
  case GC_PARAM_POINTS:
    return g_strdup(_("two or more rows of x and y between 0 and 1, with x rising"));
  case GC_PARAM_PLACES:
    return g_strdup(_("rows of x and y in pixels, such as '120 80; 300 95'"));
  case GC_PARAM_BOX:
    return g_strdup(_("x, y, width and height in pixels, such as '40 20 300 200'"));
  default:
    return g_strdup(_("3 rows of 3 or 4 numbers"));
  }
}

static gboolean refuse(const GcParam *param, const char *text, GError **error) {
  g_autofree char *allowed = gc_param_describe(param);
  g_autofree char *shown = g_utf8_make_valid(text, (gssize)strnlen(text, 60));

  return gc_fail(error, GC_ERROR_INPUT, _("%s is \"%s\"; allowed: %s"), param->name, shown,
                 allowed);
}

static gboolean number_is_legal(const GcParam *param, double number) {
  gboolean whole = number == floor(number);

  switch (param->type) {
  case GC_PARAM_INT:
  case GC_PARAM_NUMBER:
    return number >= param->min && number <= param->max &&
           (whole || param->type == GC_PARAM_NUMBER);
  case GC_PARAM_BOOL:
    return number == 0 || number == 1;
  case GC_PARAM_CHOICE:
    for (int i = 0; param->choices[i].name; i++)
      if (number == i)
        return TRUE;
    return FALSE;
  case GC_PARAM_CHANNELS:
    return whole && number >= 1 && number <= 7;
  default:
    return FALSE;
  }
}

gboolean gc_step_set_number(GcStep *step, int index, double number, GError **error) {
  const GcParam *param = &step->filter->params[index];

  if (!number_is_legal(param, number)) {
    g_autofree char *text = number_text(number);
    return refuse(param, text, error);
  }
  replace_value(&step->values[index], (GcValue){.set = TRUE, .number = number});
  return TRUE;
}

static gboolean are_points(const GcKernel *rows) {
  if (rows->width != 2 || rows->height < 2)
    return FALSE;
  for (int i = 0; i < 2 * rows->height; i++)
    if (rows->weights[i] < 0 || rows->weights[i] > 1 ||
        (i % 2 == 0 && i > 0 && rows->weights[i] <= rows->weights[i - 2]))
      return FALSE;
  return TRUE;
}

static gboolean kernel_suits(const GcParam *param, const GcKernel *kernel) {
  if (param->type == GC_PARAM_MATRIX)
    return kernel->height == 3 && kernel->width >= 3 && kernel->width <= 4;
  if (param->type == GC_PARAM_POINTS)
    return are_points(kernel);
  if (param->type == GC_PARAM_PLACES)
    return kernel->width == 2;
  if (param->type == GC_PARAM_BOX)
    return kernel->width == 4 && kernel->height == 1 && kernel->weights[2] > 0 &&
           kernel->weights[3] > 0;
  return param->type == GC_PARAM_KERNEL || param->type == GC_PARAM_FILE;
}

/* Takes ownership of @kernel. */
static gboolean set_kernel(GcStep *step, int index, GcKernel *kernel, const char *text,
                           GError **error) {
  const GcParam *param = &step->filter->params[index];
  g_autoptr(GcKernel) owned = kernel;

  if (!kernel_suits(param, kernel))
    return refuse(param, text, error);
  for (int i = 0; i < kernel->width * kernel->height; i++)
    if (!(fabs(kernel->weights[i]) <= MAX_WEIGHT))
      return gc_fail(error, GC_ERROR_INPUT, _("%s: the weight in row %d, column %d is too large"),
                     param->name, i / kernel->width + 1, i % kernel->width + 1);
  replace_value(&step->values[index], (GcValue){.set = TRUE,
                                                .text = g_strdup(text),
                                                .kernel = g_steal_pointer(&owned),
                                                .asset = gc_kernel_to_asset(kernel)});
  return TRUE;
}

gboolean gc_step_set_kernel(GcStep *step, int index, const GcKernel *kernel, GError **error) {
  g_autofree char *text = gc_kernel_to_text(kernel, FALSE);

  return set_kernel(step, index, gc_kernel_copy(kernel), text, error);
}

gboolean gc_step_set_asset(GcStep *step, int index, GcAsset *asset, GError **error) {
  const GcParam *param = &step->filter->params[index];
  GcKernel *kernel = param->reader ? NULL : gc_kernel_from_asset(asset);

  if (kernel)
    return set_kernel(step, index, kernel, "", error);
  if (!param->reader || !param->reader->accepts(asset))
    return refuse(param, "", error);
  replace_value(
      &step->values[index],
      (GcValue){.set = TRUE, .text = g_strdup(gc_asset_hash(asset)), .asset = gc_asset_ref(asset)});
  return TRUE;
}

gboolean gc_path_has_field(const char *path) {
  return strstr(path, GC_FIELD_STEM) || g_str_equal(path, GC_FIELD_SELECTION) ||
         (g_str_has_prefix(path, GC_FIELD_LAYER) && g_str_has_suffix(path, "}"));
}

static gboolean load_table(GcStep *step, int index, const char *path, GError **error) {
  const GcParam *param = &step->filter->params[index];
  GcAsset *asset = param->reader->load(path, error);
  g_autofree char *shown = g_filename_display_name(path);
  g_autofree char *prefix = g_strconcat(shown, ": ", NULL);

  if (!asset) {
    /* gc_text_load() names the file itself. */
    gboolean named = error && g_str_has_prefix((*error)->message, prefix);

    g_prefix_error(error, "%s: %s", param->name, named ? "" : prefix);
    return FALSE;
  }
  replace_value(&step->values[index],
                (GcValue){.set = TRUE, .text = g_strdup(path), .asset = asset});
  return TRUE;
}

/* NaN if @text is not one of the forms that the type has. */
static double read_number(const GcParam *param, const char *text) {
  static const char *const truths[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  unsigned channels = 0;
  char *end = NULL;

  switch (param->type) {
  case GC_PARAM_BOOL:
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++)
      if (g_ascii_strcasecmp(text, truths[i]) == 0)
        return (double)(i % 2);
    return NAN;
  case GC_PARAM_CHOICE:
    for (int i = 0; param->choices[i].name; i++)
      if (g_ascii_strcasecmp(text, param->choices[i].name) == 0)
        return i;
    return NAN;
  case GC_PARAM_CHANNELS:
    for (; *text; text++) {
      const char *letter = strchr(channel_letters, g_ascii_tolower(*text));

      if (!letter)
        return NAN;
      channels |= 1u << (letter - channel_letters);
    }
    return channels;
  default: {
    double number = g_ascii_strtod(text, &end);

    if (param->unit == GC_UNIT_RATIO && end > text && *end == ':')
      number /= g_ascii_strtod(end + 1, &end);
    return end == text || *end ? NAN : number;
  }
  }
}

gboolean gc_step_set_text(GcStep *step, int index, const char *text, GError **error) {
  const GcParam *param = &step->filter->params[index];
  gboolean is_number = gc_param_is_number(param);

  if (!param->default_text && (!*text || (is_number && g_ascii_strcasecmp(text, "auto") == 0))) {
    replace_value(&step->values[index], (GcValue){0});
    return TRUE;
  }
  if (is_number) {
    double number = read_number(param, text);

    if (!number_is_legal(param, number))
      return refuse(param, text, error);
    return gc_step_set_number(step, index, number, error);
  }
  if (gc_param_is_second_picture(param) && gc_path_has_field(text)) {
    replace_value(&step->values[index], (GcValue){.set = TRUE, .text = g_strdup(text)});
    return TRUE;
  }
  if (param->reader)
    return load_table(step, index, text, error);
  GcKernel *kernel = param->type == GC_PARAM_FILE ? gc_kernel_load(text, error)
                                                  : gc_kernel_parse(text, NULL, error);
  gboolean is_table = param->type != GC_PARAM_KERNEL && param->type != GC_PARAM_FILE;

  /* The parser answers an unknown word with the names of convolution kernels. */
  if (!kernel && is_table && g_ascii_isalpha(*text) && !strpbrk(text, " \n[(,;")) {
    g_clear_error(error);
    return refuse(param, text, error);
  }
  if (!kernel) {
    g_prefix_error(error, "%s: ", param->name);
    return FALSE;
  }
  return set_kernel(step, index, kernel, text, error);
}

char *gc_step_get_text(const GcStep *step, int index) {
  const GcParam *param = &step->filter->params[index];
  const GcValue *value = &step->values[index];
  char letters[sizeof channel_letters] = "";

  if (!value->set)
    return g_strdup("");
  switch (param->type) {
  case GC_PARAM_INT:
  case GC_PARAM_NUMBER:
    return number_text(value->number);
  case GC_PARAM_BOOL:
    return g_strdup(value->number ? "true" : "false");
  case GC_PARAM_CHOICE:
    return g_strdup(param->choices[(int)value->number].name);
  case GC_PARAM_CHANNELS:
    for (int c = 0, n = 0; c < 3; c++)
      if ((int)value->number >> c & 1)
        letters[n++] = channel_letters[c];
    return g_strdup(letters);
  default:
    return g_strdup(value->text);
  }
}

gboolean gc_step_uses(const GcStep *step, int index) {
  const char *only_if = step->filter->params[index].only_if;
  g_auto(GStrv) conditions = g_strsplit(only_if ? only_if : "", " ", -1);

  for (char **condition = conditions; *condition; condition++) {
    g_auto(GStrv) words = g_strsplit_set(*condition, "=|", -1);
    gboolean negated = g_str_has_suffix(words[0], "!");
    g_autofree char *name = g_strndup(words[0], strlen(words[0]) - negated);
    g_autofree char *chosen = gc_step_get_text(step, gc_filter_find_param(step->filter, name));

    if (g_strv_contains((const char *const *)words + 1, chosen) == negated)
      return FALSE;
  }
  return TRUE;
}

static gboolean has_space(const GcStep *step, GcSpaceChoice choice) {
  int space = gc_filter_find_param(step->filter, "space");

  return space >= 0 && step->values[space].number == choice && gc_step_uses(step, space);
}

gboolean gc_step_works_as_stored(const GcStep *step) {
  return has_space(step, GC_SPACE_STORED);
}

gboolean gc_step_works_in_linear(const GcStep *step, gboolean stored_linear) {
  return has_space(step, GC_SPACE_LINEAR) || (stored_linear && gc_step_works_as_stored(step)) ||
         (step->filter->works_in_linear && step->filter->works_in_linear(step));
}

gboolean gc_step_has_file(const GcStep *step) {
  for (int i = 0; i < step->filter->n_params; i++)
    if (step->filter->params[i].type == GC_PARAM_TABLE && step->values[i].set)
      return TRUE;
  return step->filter->needs_model;
}

gboolean gc_step_check(const GcStep *step, GError **error) {
  for (int i = 0; i < step->filter->n_params; i++) {
    const GcParam *param = &step->filter->params[i];

    if (param->required && !step->values[i].set)
      return gc_fail(error, GC_ERROR_INPUT, _("it needs %s=, %s"), param->name,
                     _(param->reader->what));
  }
  return step->filter->check ? step->filter->check(step, error) : TRUE;
}
