#include "plugin/ui/windows/filter-dialog.h"

#include "engine/base/error.h"
#include "plugin/common/apply.h"
#include "plugin/common/image-pictures.h"
#include "plugin/common/kernel-values.h"
#include "plugin/common/last-values.h"
#include "plugin/common/window-state.h"
#include "plugin/ui/editors/picture-menu.h"
#include "plugin/ui/editors/preset-bar.h"
#include "plugin/ui/editors/recipe-editor.h"
#include "plugin/ui/editors/step-editor.h"
#include "plugin/ui/preview/preview.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

enum { RESPONSE_RESET = 1, RESPONSE_LOST };
enum { SETTINGS_WIDTH = 370 };

typedef struct {
  const GcFilter *filter; /* NULL in the Recipe dialog */
  GcDrawables drawables;
  GcRecipe *recipe;
  GHashTable *pictures; /* that have been read from the image */
  gboolean valid, was_inactive;
  GcPreview *preview;
  GtkWidget *window, *subject, *presets, *holder, *editor, *notice;
  GtkWidget *live; /* NULL where a live filter is impossible */
  GtkWidget *size; /* NULL unless OK makes a new image */
} Dialog;

static gboolean stays_live(const Dialog *dialog) {
  return dialog->live && !gc_recipe_has_file(dialog->recipe) &&
         gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(dialog->live));
}

static gboolean makes_image(const Dialog *dialog) {
  return dialog->filter && dialog->filter->makes_image;
}

static gboolean show_size(const Dialog *dialog, GError **error) {
  GcObject image = gimp_item_get_image(dialog->drawables.items[0]);
  int width = gimp_image_get_width(image), height = gimp_image_get_height(image);

  if (!gc_recipe_result_size(dialog->recipe, &width, &height, error))
    return FALSE;

  g_autofree char *text =
      g_strdup_printf(_("OK makes a new image of %d x %d pixels, from all layers."), width, height);

  gtk_label_set_text(GTK_LABEL(dialog->size), text);
  return TRUE;
}

static void changed(gpointer data) {
  Dialog *dialog = data;
  g_autoptr(GError) error = NULL;

  dialog->valid = (dialog->filter ? gc_step_editor_check(dialog->editor, &error)
                                  : gc_recipe_editor_check(dialog->editor, &error)) &&
                  dialog->recipe->len > 0 && gc_check_values(dialog->recipe, &error) &&
                  (makes_image(dialog) ? show_size(dialog, &error)
                                       : gc_recipe_check_in_gimp(dialog->recipe, &error));

  g_autoptr(GcRecipe) bound = dialog->valid
                                  ? gc_recipe_bind_image(dialog->recipe, dialog->drawables.items[0],
                                                         dialog->pictures, &error)
                                  : NULL;

  dialog->valid = bound != NULL;
  if (dialog->live)
    gtk_widget_set_sensitive(dialog->live, !gc_recipe_has_file(dialog->recipe));
  gc_notice_set(dialog->notice, error ? error->message : NULL);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(dialog->window), GTK_RESPONSE_OK, dialog->valid);
  gc_preset_bar_set_current(dialog->presets, dialog->valid ? dialog->recipe : NULL);
  gc_preview_set_recipe(dialog->preview, bound, stays_live(dialog));
}

static void set_recipe(GcRecipe *recipe, gpointer data) {
  Dialog *dialog = data;
  GcListener listener = {changed, dialog};

  gtk_window_set_focus(GTK_WINDOW(dialog->window), NULL); /* commits to the old editor */
  g_clear_pointer(&dialog->editor, gtk_widget_destroy);
  g_clear_pointer(&dialog->recipe, g_ptr_array_unref);
  dialog->recipe = recipe;
  dialog->editor = dialog->filter ? gc_step_editor_new(recipe->pdata[0], listener)
                                  : gc_recipe_editor_new(recipe, listener);
  gtk_widget_show_all(gc_box_fill(dialog->holder, dialog->editor));
  changed(dialog);
}

static void show_chosen(const GcRecipe *recipe, gpointer data) {
  const Dialog *dialog = data;

  if (dialog->filter)
    gc_step_editor_show_chosen(dialog->editor, recipe->pdata[0]);
  else
    gc_recipe_editor_show_chosen(dialog->editor, recipe);
}

static void layer_lost(gpointer data) {
  const Dialog *dialog = data;

  gtk_dialog_response(GTK_DIALOG(dialog->window), RESPONSE_LOST);
}

/* The user can have changed the image only while another window was the active one. */
static void activity_changed(Dialog *dialog) {
  if (!gtk_window_is_active(GTK_WINDOW(dialog->window))) {
    dialog->was_inactive = TRUE;
  } else if (dialog->was_inactive) {
    gc_preview_refresh(dialog->preview);
    gc_subject_set(dialog->subject, dialog->drawables);
    g_hash_table_remove_all(dialog->pictures);
    if (gc_recipe_has_file(dialog->recipe) && !gc_preview_get_error(dialog->preview))
      changed(dialog);
  }
}

static char *recipe_help(void) {
  g_autofree char *head = g_markup_printf_escaped(
      "<big><b>%s</b></big>\n%s\n\n<tt>desaturate mode=luma\nconvolve kernel=sharpen</tt>",
      _("Recipe"),
      _("A recipe runs several filters in turn, as one undo step and without rounding between "
        "them. In its text, a filter's name starts a step and name=value sets a parameter:"));
  GString *help = g_string_new(head);

  for (const GcFilter *const *filter = gc_filters; *filter; filter++) {
    g_autofree char *section = gc_ui_filter_help(*filter);

    g_string_append_printf(help, "\n\n\n%s", section);
  }
  return g_string_free(help, FALSE);
}

static void add_canvas_hint(GtkWidget *box, const GcFilter *filter) {
#if defined(GC_GEGL_PLUGINSDIR) && !GC_GIMP3
  g_autofree char *text =
      g_strdup_printf(_("For a preview on the canvas, choose cuda:%s in Tools > GEGL Operation."),
                      filter ? filter->name : "recipe");
  GtkWidget *label = gc_wrapped_label_new(text, SETTINGS_WIDTH);

  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_SCALE, PANGO_SCALE_SMALL, -1);
  gc_box_add(box, label);
#else
  (void)box, (void)filter;
#endif
}

static GtkWidget *live_switch_new(void) {
  return g_object_new(GTK_TYPE_CHECK_BUTTON, "label", _("Keep as a _live filter"), "use-underline",
                      TRUE, "active", gc_recall_live(), "tooltip-text",
                      _("Leave the pixels as they are, and add a filter that you can change or "
                        "remove later in the Layers dialog"),
                      NULL);
}

static void build(Dialog *dialog, const GcProcedure *procedure) {
  g_autofree char *help = dialog->filter ? gc_ui_filter_help(dialog->filter) : recipe_help();
  GtkWidget *box = gc_pad(gc_hbox_new(12), 12);
  GtkWidget *settings = gc_vbox_new(12);

  dialog->window = gc_ui_dialog_new(procedure->name, _(procedure->label), help);
  gc_picture_menus_offer(dialog->window, &dialog->drawables);
  gimp_dialog_add_buttons(GIMP_DIALOG(dialog->window), _("_Reset"), RESPONSE_RESET, _("_Cancel"),
                          GTK_RESPONSE_CANCEL, _("_OK"), GTK_RESPONSE_OK, NULL);
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(dialog->window)), box);
  gc_box_fill(box, gc_preview_get_widget(dialog->preview));
  gc_box_add(box, settings);
  dialog->subject = gc_box_add(settings, gc_subject_new());
  gc_subject_set(dialog->subject, dialog->drawables);
  gc_box_add(settings, gc_wrapped_label_new(_(procedure->blurb), SETTINGS_WIDTH));
  dialog->presets = gc_box_add(settings, gc_preset_bar_new(dialog->filter, set_recipe, dialog));
  dialog->holder = gc_box_fill(settings, gc_vbox_new(0));
  if (makes_image(dialog))
    dialog->size = gc_box_add(settings, gc_wrapped_label_new("", SETTINGS_WIDTH));
  dialog->notice = gc_box_add(settings, gc_notice_new());
  gboolean has_operation = !dialog->filter || gc_filter_has_operation(dialog->filter);
  if (has_operation)
    add_canvas_hint(settings, dialog->filter);
  if (has_operation && gc_can_stay_live(dialog->drawables)) {
    dialog->live = gc_box_add(settings, live_switch_new());
    g_signal_connect_swapped(dialog->live, "toggled", G_CALLBACK(changed), dialog);
  }
  gtk_widget_show_all(box);
  g_signal_connect_swapped(dialog->window, "notify::is-active", G_CALLBACK(activity_changed),
                           dialog);
}

static gboolean run_until_ok(Dialog *dialog) {
  while (!gc_preview_get_error(dialog->preview)) {
    /* GTK finds the first control by position, so the layout must be done. */
    gtk_widget_show(dialog->window);
    gtk_container_check_resize(GTK_CONTAINER(dialog->window));
    gtk_widget_child_focus(dialog->editor, GTK_DIR_TAB_FORWARD);

    int response = gimp_dialog_run(GIMP_DIALOG(dialog->window));

    gtk_window_set_focus(GTK_WINDOW(dialog->window), NULL); /* commits a half-typed number */
    if (response == RESPONSE_RESET)
      set_recipe(gc_default_values(dialog->filter), dialog);
    else if (response != GTK_RESPONSE_OK)
      return FALSE;
    else if (dialog->valid)
      return TRUE;
  }
  return FALSE;
}

GcRecipe *gc_filter_dialog_run(const GcProcedure *procedure, GcDrawables drawables,
                               GError **error) {
  g_autoptr(GHashTable) pictures = gc_image_pictures_new();
  Dialog dialog = {.filter = procedure->filter, .drawables = drawables, .pictures = pictures};

  gc_ui_init();
  dialog.preview = gc_preview_new(drawables.items[0], makes_image(&dialog),
                                  (GcPreviewClient){show_chosen, layer_lost, &dialog}, error);
  if (!dialog.preview)
    return NULL;
  build(&dialog, procedure);
  set_recipe(gc_starting_values(procedure), &dialog);

  gboolean accepted = run_until_ok(&dialog);
  const GError *lost = gc_preview_get_error(dialog.preview);

  /* Losing the layer need not cost the user a kernel that took long to type. */
  if (accepted || (lost && gc_check_values(dialog.recipe, NULL)))
    gc_remember_values(procedure, dialog.recipe);
  if (accepted && dialog.live)
    gc_remember_live(gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(dialog.live)));
  if (lost)
    gc_fail(error, GC_ERROR_FAILED,
            _("The layer was removed, or can no longer be filtered. Nothing was changed.\n%s"),
            lost->message);
  else if (!accepted)
    gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));

  g_signal_handlers_disconnect_by_data(dialog.window, &dialog);
  gtk_widget_hide(dialog.window);
  gc_preview_free(dialog.preview);
  gtk_widget_destroy(dialog.window);
  gdk_display_flush(gdk_display_get_default());
  if (!accepted || lost)
    g_clear_pointer(&dialog.recipe, g_ptr_array_unref);
  return dialog.recipe;
}
