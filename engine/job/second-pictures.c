#include "engine/job/second-pictures.h"

#include <glib/gi18n-lib.h>

static gboolean is_unbound(const GcStep *step, int index) {
  return gc_param_is_second_picture(&step->filter->params[index]) && step->values[index].set &&
         !step->values[index].asset && gc_step_uses(step, index);
}

static gboolean bind_step(GcStep *step, GcPictureFinder find, gconstpointer data, GError **error) {
  for (int i = 0; i < step->filter->n_params; i++) {
    const GcParam *param = &step->filter->params[i];
    GError *cause = NULL;

    if (is_unbound(step, i))
      step->values[i].asset = find(param, step->values[i].text, data, &cause);
    if (cause) {
      g_propagate_prefixed_error(error, cause, "%s: %s: ", step->filter->name, param->name);
      return FALSE;
    }
  }
  return TRUE;
}

GcRecipe *gc_recipe_bind(const GcRecipe *recipe, GcPictureFinder find, gconstpointer data,
                         GError **error) {
  g_autoptr(GcRecipe) bound = gc_recipe_copy(recipe);

  for (guint i = 0; i < bound->len; i++)
    if (!bind_step(bound->pdata[i], find, data, error))
      return NULL;
  return g_steal_pointer(&bound);
}

static GcAsset *find_by_stem(const GcParam *param, const char *pattern, gconstpointer stem,
                             GError **error) {
  g_autoptr(GString) path = g_string_new(pattern);

  if (!g_string_replace(path, GC_FIELD_STEM, stem, 0))
    return NULL;

  g_autofree char *shown = g_filename_display_name(path->str);
  GcAsset *picture = param->reader->load(path->str, error);

  g_prefix_error(error, "%s: ", shown);
  return picture;
}

GcRecipe *gc_recipe_bind_stem(const GcRecipe *recipe, const char *stem, GError **error) {
  return gc_recipe_bind(recipe, find_by_stem, stem, error);
}

gboolean gc_recipe_reads_selection(const GcRecipe *recipe) {
  for (guint i = 0; recipe && i < recipe->len; i++) {
    const GcStep *step = recipe->pdata[i];

    for (int p = 0; p < step->filter->n_params; p++)
      if (!g_strcmp0(step->values[p].text, GC_FIELD_SELECTION) && gc_step_uses(step, p))
        return TRUE;
  }
  return FALSE;
}

char *gc_step_describe_unbound(const GcStep *step) {
  for (int i = 0; i < step->filter->n_params; i++)
    if (is_unbound(step, i))
      return g_strdup_printf(strstr(step->values[i].text, GC_FIELD_STEM)
                                 ? _("%s is \"%s\", but only a batch has a {stem}")
                                 : _("%s is \"%s\", which only an open image has. Give a file."),
                             step->filter->params[i].name, step->values[i].text);
  return NULL;
}
