/* A call goes to our operations where they give the procedure's result, since no tile then crosses
 * the pipe. Otherwise the plug-in filters the tiles itself, as it does in GIMP 2.10. */
#include "plugin/common/apply.h"

#include "engine/base/error.h"
#include "plugin/common/host.h"
#include "plugin/common/item.h"
#include "plugin/common/kernel-values.h"
#include "plugin/gegl/failures.h"
#include "plugin/gegl/properties.h"
#include "plugin/gimp3/drawable.h"

#include <glib/gi18n-lib.h>

#define RECIPE_OPERATION "cuda:recipe"

/* NULL if GIMP lacks the operation, as an AppImage or a Flatpak may. */
static GimpDrawableFilter *filter_new(GcObject item, const char *operation, const char *title) {
  GimpPDBErrorHandler handler = gc_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
  GimpDrawableFilter *filter = gimp_drawable_filter_new(item, operation, title);

  gc_set_pdb_error_handler(handler);
  return filter;
}

static void set_property(GObject *config, const GcStep *step, int index) {
  const GcParam *param = &step->filter->params[index];
  const GcValue *value = &step->values[index];
  g_autofree char *automatic = g_strconcat(gc_param_property(param), "-auto", NULL);
  g_autofree char *text = gc_step_get_text(step, index);

  if (gc_param_is_number(param) && !param->default_text)
    g_object_set(config, automatic, !value->set, NULL);
  if (gc_param_is_file(param) || (gc_param_is_number(param) && !value->set))
    return;
  if (param->type == GC_PARAM_NUMBER)
    g_object_set(config, gc_param_property(param), value->number, NULL);
  else if (param->type == GC_PARAM_INT || param->type == GC_PARAM_BOOL)
    g_object_set(config, gc_param_property(param), (int)value->number, NULL);
  else
    g_object_set(config, gc_param_property(param), text, NULL);
}

/* A lone step that stays live gets its filter's own operation, whose dialog has sliders. */
static GimpDrawableFilter *filter_for(GcObject item, const GcRecipe *recipe, const char *title,
                                      gboolean live) {
  const GcStep *lone = live && recipe->len == 1 ? recipe->pdata[0] : NULL;
  g_autofree char *operation =
      lone ? g_strconcat("cuda:", lone->filter->name, NULL) : g_strdup(RECIPE_OPERATION);
  g_autofree char *text = gc_recipe_to_text(recipe, live ? GC_RECIPE_BRIEF : GC_RECIPE_COMPLETE);
  GimpDrawableFilter *filter = filter_new(item, operation, live ? "" : title);

  if (!filter)
    return NULL;

  GObject *config = G_OBJECT(gimp_drawable_filter_get_config(filter));

  for (int i = 0; lone && i < lone->filter->n_params; i++)
    set_property(config, lone, i);
  if (!lone)
    g_object_set(config, "recipe", text, NULL);
  return filter;
}

static gboolean check_pdb(GError **error) {
  return gc_get_pdb_status() == GIMP_PDB_SUCCESS ||
         gc_fail(error, GC_ERROR_FAILED, "%s", gc_get_pdb_error());
}

/* The operation renders all of its result or none of it, so a failure changes no pixel. */
static gboolean merge(GcObject item, GimpDrawableFilter *filter, GError **error) {
  g_autofree char *caller = NULL;
  g_autoptr(GSocket) listener = gc_failures_listen(&caller, error);

  if (!listener)
    return FALSE;
  g_object_set(gimp_drawable_filter_get_config(filter), GC_PROPERTY_CALLER, caller, NULL);
  gimp_drawable_merge_filter(item, filter);
  return gc_failures_check(listener, error) && check_pdb(error);
}

static gboolean append(GcObject item, GimpDrawableFilter *filter, GError **error) {
  if (!filter)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("GIMP has not loaded the operations, which a live filter needs. "
                     "\"gimp-cuda-batch --doctor\" says why."));
  gimp_drawable_append_filter(item, filter);
  return check_pdb(error);
}

/* An operation sees only the rectangle round a selection, and not its mask. That matters to a step
 * that reads other pixels than its own. */
static gboolean operation_suits(GcObject item, GcEngine *engine, const GcRecipe *recipe) {
  if (gimp_selection_is_empty(gimp_item_get_image(item)))
    return TRUE;

  g_autoptr(GcDrawable) drawable = gc_drawable_open(item, TRUE, NULL);
  g_autoptr(GcRenderer) renderer =
      drawable ? gc_renderer_new(engine, recipe, gc_drawable_source(drawable), NULL) : NULL;
  int x = 0, y = 0;

  if (!renderer || gc_drawable_source(drawable)->selection.w == 0)
    return FALSE;
  gc_renderer_reach(renderer, &x, &y);
  return (x == 0 && y == 0) || !gc_drawable_follows_curve(drawable);
}

static gboolean apply_to(GcObject item, GcEngine *engine, const GcRecipe *recipe, const char *title,
                         gboolean live, GError **error) {
  if (gc_recipe_has_file(recipe))
    return gc_host_apply(item, recipe, title, error);

  GimpDrawableFilter *filter =
      live || operation_suits(item, engine, recipe) ? filter_for(item, recipe, title, live) : NULL;

  if (live)
    return append(item, filter, error);
  return filter ? merge(item, filter, error) : gc_host_apply(item, recipe, title, error);
}

static void restore(GcObject item, GcObject backup) {
  gegl_init(NULL, NULL);
  g_autoptr(GeglBuffer) from = gimp_drawable_get_buffer(backup);
  g_autoptr(GeglBuffer) to = gimp_drawable_get_buffer(item);

  gegl_buffer_copy(from, NULL, GEGL_ABYSS_NONE, to, NULL);
  gegl_buffer_flush(to);
  gimp_drawable_update(item, 0, 0, gegl_buffer_get_width(to), gegl_buffer_get_height(to));
}

/* A plug-in cannot undo. So each drawable is copied first, and put back if a later one fails. The
 * copies share their tiles with the undo history. */
static gboolean apply_to_all(GcDrawables drawables, GcEngine *engine, const GcRecipe *recipe,
                             const char *title, gboolean live, GError **error) {
  g_autoptr(GPtrArray) backups = g_ptr_array_new();
  int n_done = 0;

  for (int i = 0; i < drawables.count - 1; i++) {
    GcObject item = drawables.items[i];

    g_ptr_array_add(backups, gimp_item_is_layer(item) ? (GcObject)gimp_layer_copy(item)
                                                      : (GcObject)gimp_channel_copy(item));
  }
  while (n_done < drawables.count &&
         apply_to(drawables.items[n_done], engine, recipe, title, live, error))
    n_done++;
  for (int i = 0; i < drawables.count - 1; i++) {
    if (i < n_done && n_done < drawables.count && gc_item_is_in_image(drawables.items[i]))
      restore(drawables.items[i], backups->pdata[i]);
    gimp_item_delete(backups->pdata[i]);
  }
  return n_done == drawables.count;
}

gboolean gc_can_stay_live(GcDrawables drawables) {
  for (int i = 0; i < drawables.count; i++)
    if (!gimp_item_is_valid(drawables.items[i]) || !gimp_item_is_layer(drawables.items[i]))
      return FALSE;
  return TRUE;
}

gboolean gc_apply(GcDrawables drawables, const GcRecipe *recipe, const char *title, gboolean live,
                  GError **error) {
  for (int i = 0; i < drawables.count; i++)
    if (!gc_item_check_usable(drawables.items[i], TRUE, error))
      return FALSE;

  g_autoptr(GcRecipe) inlined = gc_recipe_without_files(recipe, error);
  g_autoptr(GcEngine) engine = inlined ? gc_host_engine(error) : NULL;

  if (!engine)
    return FALSE;
  if (drawables.count == 1)
    return apply_to(drawables.items[0], engine, inlined, title, live, error);

  GcObject image = gimp_item_get_image(drawables.items[0]);

  gimp_image_undo_group_start(image);
  gboolean done = apply_to_all(drawables, engine, inlined, title, live, error);
  gimp_image_undo_group_end(image);
  return done;
}
