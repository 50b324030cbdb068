/* plug-in-cuda-select-object. */
#include "engine/base/error.h"
#include "plugin/common/procedure.h"
#include "plugin/common/windows.h"

#include <glib/gi18n-lib.h>

enum { ARG_BOX, ARG_POINTS, ARG_NOT_POINTS, ARG_READING, ARG_MODE };

static const GcField args[] = {
    {.type = GC_FIELD_STRING,
     .name = "box",
     .help = "A loose box round the object: \"x y width height\" in the layer's pixels"},
    {.type = GC_FIELD_STRING, .name = "points", .help = "Places on the object: \"x y; x y\""},
    {.type = GC_FIELD_STRING, .name = "not-points", .help = "Places that do not belong to it"},
    {.type = GC_FIELD_INT,
     .name = "reading",
     .help = "Which of the model's guesses to take (1 to 3; 1 is its favourite)",
     .number = 1},
    {.type = GC_FIELD_STRING,
     .name = "mode",
     .help = "What becomes of the mask (replace, add, subtract, intersect, mask)",
     .text = "replace"},
};

static gboolean read_mode(const char *text, GcSelectMode *mode, GError **error) {
  for (*mode = 0; gc_select_modes[*mode].name; ++*mode)
    if (!*text || g_ascii_strcasecmp(text, gc_select_modes[*mode].name) == 0)
      return TRUE;
  return gc_fail(error, GC_ERROR_INPUT, _("%s is \"%s\"; allowed: %s"), args[ARG_MODE].name, text,
                 "replace, add, subtract, intersect, mask");
}

static gboolean read_args(const GcCall *call, GcSelector *selector, GError **error) {
  g_autofree char *reading = g_strdup_printf("%.0f", call->args[ARG_READING].number);

  for (int i = ARG_BOX; i <= ARG_NOT_POINTS; i++)
    if (!gc_select_set(selector->recipe, args[i].name, call->args[i].text, error))
      return FALSE;
  return gc_select_set(selector->recipe, args[ARG_READING].name, reading, error) &&
         read_mode(call->args[ARG_MODE].text, &selector->mode, error);
}

static gboolean use_selection_as_box(const GcSelector *selector, GError **error) {
  const GcRect box = gc_selector_rough_box(selector);
  g_autofree char *text = g_strdup_printf("%d %d %d %d", box.x, box.y, box.w, box.h);

  return box.w > 0 ? gc_select_set(selector->recipe, args[ARG_BOX].name, text, error)
                   : gc_fail(error, GC_ERROR_INPUT,
                             _("Give a box or points, or select the object roughly first."));
}

static gboolean choose_object(const GcCall *call, GcSelector *selector, GError **error) {
  if (call->mode == GIMP_RUN_INTERACTIVE)
    return call->windows->select_window(selector, error);
  if (call->mode == GIMP_RUN_WITH_LAST_VALS)
    return use_selection_as_box(selector, error);
  return read_args(call, selector, error) &&
         (*call->args[ARG_BOX].text || *call->args[ARG_POINTS].text ||
          use_selection_as_box(selector, error));
}

static gboolean run(const GcCall *call, GError **error) {
  g_autoptr(GcSelector) selector = gc_selector_new(call->drawables.items[0], error);

  if (!selector || !choose_object(call, selector, error) ||
      !gc_selector_finish(selector, _(call->procedure->blurb), error))
    return FALSE;
  if (call->mode != GIMP_RUN_NONINTERACTIVE)
    gimp_displays_flush();
  return TRUE;
}

const GcProcedure gc_select_object_procedure = {
    .name = "select-object",
    .label = N_("Select _Object..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Select an object with a click"),
    .help = "A model finds the object that the box and the points mean. Without either, the bounds "
            "of the selection are the box. The result changes the selection, or becomes a layer "
            "mask, in one undo step.",
    .has_dialog = TRUE,
    .target = GC_ON_ONE_DRAWABLE,
    .args = args,
    .n_args = G_N_ELEMENTS(args),
    .run = run,
};
