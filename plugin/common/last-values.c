#include "plugin/common/last-values.h"

#include "engine/base/error.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>

static char *data_key(const GcProcedure *procedure) {
  return g_strconcat(GC_PROCEDURE_PREFIX, procedure->name, NULL);
}

GcRecipe *gc_default_values(const GcFilter *filter) {
  GcRecipe *recipe = gc_recipe_new();

  if (filter)
    g_ptr_array_add(recipe, gc_step_new(filter));
  return recipe;
}

gboolean gc_recipe_suits(const GcRecipe *recipe, const GcFilter *filter) {
  return !filter || (recipe->len == 1 && ((const GcStep *)recipe->pdata[0])->filter == filter);
}

gboolean gc_check_values(const GcRecipe *recipe, GError **error) {
  for (guint i = 0; i < recipe->len; i++)
    if (!gc_step_check(recipe->pdata[i], error))
      return FALSE;
  return recipe->len > 0 || gc_fail(error, GC_ERROR_INPUT, _("The recipe has no steps."));
}

/* NULL, without an error, if no values are stored. */
static GcRecipe *find_values(const GcProcedure *procedure, GError **error) {
  g_autofree char *key = data_key(procedure);
  g_autofree char *folder = gc_user_file("");
  g_autofree char *text = gc_get_gimp_text(key);

  if (text)
    return gc_recipe_parse(text, error);
  return gc_last_values_load(folder, procedure->name, error);
}

GcRecipe *gc_recall_values(const GcProcedure *procedure, GError **error) {
  GError *cause = NULL;
  g_autoptr(GcRecipe) recipe = find_values(procedure, &cause);

  if (cause)
    g_propagate_error(error, cause);
  else if (!recipe)
    return gc_default_values(procedure->filter);
  else if (gc_recipe_suits(recipe, procedure->filter))
    return g_steal_pointer(&recipe);
  else
    gc_fail(error, GC_ERROR_INPUT, _("The stored values are not those of %s."), procedure->name);
  return NULL;
}

GcRecipe *gc_starting_values(const GcProcedure *procedure) {
  g_autoptr(GError) error = NULL;
  GcRecipe *recipe = gc_recall_values(procedure, &error);

  if (!error)
    return recipe;
  g_message(_("The last values could not be restored. %s"), error->message);
  return gc_default_values(procedure->filter);
}

void gc_remember_values(const GcProcedure *procedure, const GcRecipe *recipe) {
  g_autofree char *key = data_key(procedure);
  g_autofree char *folder = gc_user_file("");
  g_autofree char *text = gc_recipe_to_text(recipe, GC_RECIPE_COMPLETE);
  g_autoptr(GError) error = NULL;
  g_autofree char *earlier = gc_get_gimp_text(key);

  gc_set_gimp_text(key, text);
  if (!gc_last_values_save(folder, procedure->name, recipe, &error) && !earlier)
    g_message(_("These values will be forgotten when GIMP closes. %s"), error->message);
}
