/* A procedure for each filter, made from its descriptor, and those that run recipes. */
#include "engine/base/profile.h"
#include "plugin/common/apply.h"
#include "plugin/common/item.h"
#include "plugin/common/last-values.h"
#include "plugin/common/new-image.h"
#include "plugin/common/procedure.h"
#include "plugin/common/window-state.h"
#include "plugin/common/windows.h"

#include <glib/gi18n-lib.h>

static GcFieldType arg_type(const GcParam *param) {
  static const GcFieldType types[] = {[GC_ARGUMENT_INT] = GC_FIELD_INT,
                                      [GC_ARGUMENT_FLOAT] = GC_FIELD_FLOAT,
                                      [GC_ARGUMENT_STRING] = GC_FIELD_STRING};

  return param->type == GC_PARAM_BOOL ? GC_FIELD_BOOL : types[gc_param_argument(param)];
}

static gboolean read_arg(const GcFieldValue *value, GcStep *step, int index, GError **error) {
  if (arg_type(&step->filter->params[index]) != GC_FIELD_STRING)
    return gc_step_set_number(step, index, value->number, error);
  /* An empty string stands for the default. */
  return !*value->text || gc_step_set_text(step, index, value->text, error);
}

static GcRecipe *read_recipe(const GcCall *call, GError **error) {
  const GcFilter *filter = call->procedure->filter;

  if (!filter)
    return gc_recipe_parse(call->args[0].text, error);
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  GcStep *step = gc_step_new(filter);
  g_ptr_array_add(recipe, step);
  for (int i = 0; i < call->n_args; i++)
    if (!read_arg(&call->args[i], step, i, error))
      return NULL;
  return g_steal_pointer(&recipe);
}

static gboolean make_image(const GcCall *call, const GcRecipe *recipe, GError **error) {
  GcObject item = call->drawables.items[0], *made = &call->results[0].image;

  if (!gc_item_check_usable(item, FALSE, error))
    return FALSE;
  *made =
      gc_new_image_from_recipe(gimp_item_get_image(item), recipe, _(call->procedure->blurb), error);
  if (*made != GC_NO_OBJECT && call->mode != GIMP_RUN_NONINTERACTIVE)
    gimp_display_new(*made);
  return *made != GC_NO_OBJECT;
}

/* Takes over @recipe, which is NULL if reading it has failed. */
static gboolean apply_recipe(const GcCall *call, GcRecipe *recipe, GError **error) {
  g_autoptr(GcRecipe) owned = recipe;
  gboolean live = call->mode != GIMP_RUN_NONINTERACTIVE && gc_can_stay_live(call->drawables) &&
                  gc_recall_live();

  if (!owned || !gc_check_values(owned, error))
    return FALSE;
  if (call->procedure->filter && call->procedure->filter->makes_image)
    return make_image(call, owned, error);
  return gc_recipe_check_in_gimp(owned, error) &&
         gc_apply(call->drawables, owned, _(call->procedure->blurb), live, error);
}

static gboolean run_filter(const GcCall *call, GError **error) {
  if (call->mode == GIMP_RUN_NONINTERACTIVE)
    return apply_recipe(call, read_recipe(call, error), error);

  GcRecipe *recipe = call->mode == GIMP_RUN_INTERACTIVE
                         ? call->windows->filter_dialog(call->procedure, call->drawables, error)
                         : gc_recall_values(call->procedure, error);
  if (!apply_recipe(call, recipe, error))
    return FALSE;
  gimp_displays_flush();
  return TRUE;
}

static gboolean run_preset(const GcCall *call, GError **error) {
  g_autofree char *folder = gc_user_file("");

  return apply_recipe(call, gc_preset_load(folder, call->args[0].text, error), error);
}

static GcProcedure describe_filter(const GcFilter *filter) {
  static const GcField new_image = {
      .type = GC_FIELD_IMAGE, .name = "new-image", .help = "The new image"};
  g_autoptr(GcStep) defaults = gc_step_new(filter);
  GcField *args = g_new(GcField, filter->n_params);

  for (int i = 0; i < filter->n_params; i++) {
    const GcParam *param = &filter->params[i];
    g_autofree char *allowed = gc_param_describe(param);

    args[i] = (GcField){.type = arg_type(param),
                        .name = param->name,
                        .help = g_strdup_printf("%s (%s)", param->help, allowed),
                        .number = defaults->values[i].number,
                        .text = param->default_text};
  }
  return (GcProcedure){.name = filter->name,
                       .label = filter->label,
                       .category = filter->category,
                       .blurb = filter->blurb,
                       .help = filter->help,
                       .has_dialog = TRUE,
                       .target = GC_ON_DRAWABLES,
                       .args = args,
                       .n_args = filter->n_positional,
                       .n_named_args = filter->n_params - filter->n_positional,
                       .results = &new_image,
                       .n_results = filter->makes_image,
                       .filter = filter,
                       .run = run_filter};
}

const GcProcedure *gc_filter_procedures(void) {
  static const GcField apply_args[] = {
      {.type = GC_FIELD_STRING,
       .name = "recipe",
       .help = "The steps, such as \"desaturate convolve kernel=sharpen\""}};
  static const GcProcedure apply = {
      .name = "apply",
      .label = N_("_Recipe..."),
      .category = GC_CATEGORY_RECIPES,
      .blurb = N_("Apply several filters in one step"),
      .help =
          "Runs a recipe's steps in floating point, with one trip through GIMP and one undo step.",
      .has_dialog = TRUE,
      .target = GC_ON_DRAWABLES,
      .args = apply_args,
      .n_args = G_N_ELEMENTS(apply_args),
      .run = run_filter};
  static const GcField preset_args[] = {
      {.type = GC_FIELD_STRING, .name = "name", .help = "The preset's name"}};
  static const GcProcedure apply_preset = {
      .name = "apply-preset",
      .blurb = N_("Apply a saved preset"),
      .help = "Runs the recipe that was saved under this name in one of the dialogs.",
      .target = GC_ON_DRAWABLES,
      .args = preset_args,
      .n_args = G_N_ELEMENTS(preset_args),
      .run = run_preset};
  static GArray *procedures;

  if (!procedures) {
    procedures = g_array_new(TRUE, TRUE, sizeof(GcProcedure));
    for (int i = 0; gc_filters[i]; i++) {
      if (gc_filters[i]->needs && !gc_filters[i]->makes_image)
        continue;
      GcProcedure procedure = describe_filter(gc_filters[i]);
      g_array_append_val(procedures, procedure);
    }
    g_array_append_val(procedures, apply);
    g_array_append_val(procedures, apply_preset);
  }
  return (const GcProcedure *)procedures->data;
}
