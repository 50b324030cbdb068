#include "plugin/ui/widgets/dialog.h"

#include "engine/base/text.h"
#include "plugin/common/window-state.h"

#include <gdk/gdkkeysyms.h>
#include <glib/gi18n-lib.h>

#define HELP_TEXT "gc-help-text"
#define HELP_WINDOW "gc-help-window"

enum { HELP_WIDTH = 520, HELP_HEIGHT = 560 };

void gc_ui_init(void) {
#if GC_GIMP3
  gimp_ui_init(PACKAGE);
#else
  gimp_ui_init(PACKAGE, TRUE);
#endif
  /* GIMP's own Help button asks for a manual that lacks this plug-in. */
  gimp_dialogs_show_help_button(FALSE);
}

static GtkWidget *help_window_new(GtkWidget *dialog) {
  g_autofree char *title = g_strdup_printf(_("Help: %s"), gtk_window_get_title(GTK_WINDOW(dialog)));
  GtkWidget *window =
      gimp_dialog_new(title, PACKAGE "-help", dialog, GTK_DIALOG_DESTROY_WITH_PARENT, NULL, NULL,
                      _("_Close"), GTK_RESPONSE_CLOSE, NULL);
  GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
  GtkWidget *label = gc_wrapped_label_new(NULL, HELP_WIDTH);
  GtkWidget *margin = gc_vbox_new(0);

  gtk_container_set_border_width(GTK_CONTAINER(margin), 12);
  gtk_box_pack_start(GTK_BOX(margin), label, FALSE, FALSE, 0);
  gtk_label_set_selectable(GTK_LABEL(label), TRUE);
  gtk_label_set_markup(GTK_LABEL(label), g_object_get_data(G_OBJECT(dialog), HELP_TEXT));
  gtk_scrolled_window_set_policy(GTK_SCROLLED_WINDOW(scroller), GTK_POLICY_NEVER,
                                 GTK_POLICY_AUTOMATIC);
  gtk_container_add(GTK_CONTAINER(scroller),
                    g_object_new(GTK_TYPE_VIEWPORT, "child", margin, NULL));
  gtk_box_pack_start(GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(window))), scroller, TRUE, TRUE,
                     0);
  gtk_widget_show(label);
  gtk_widget_set_size_request(scroller, -1,
                              MIN(gc_widget_height_at(label, HELP_WIDTH) + 32, HELP_HEIGHT));
  /* A selectable label that has the focus selects all of itself. */
  gtk_widget_grab_focus(gtk_dialog_get_widget_for_response(GTK_DIALOG(window), GTK_RESPONSE_CLOSE));
  g_signal_connect(window, "response", G_CALLBACK(gtk_widget_hide), NULL);
  g_signal_connect(window, "delete-event", G_CALLBACK(gtk_widget_hide_on_delete), NULL);
  return window;
}

static void show_help(GtkWidget *dialog) {
  GtkWidget *window = g_object_get_data(G_OBJECT(dialog), HELP_WINDOW);

  if (window)
    gtk_widget_destroy(window);
  window = help_window_new(dialog);
  g_object_set_data(G_OBJECT(dialog), HELP_WINDOW, window);
  gtk_widget_show_all(window);
}

static void intercept_help(GtkWidget *dialog, int response) {
  if (response != GTK_RESPONSE_HELP)
    return;
  g_signal_stop_emission_by_name(dialog, "response");
  show_help(dialog);
}

static gboolean intercept_f1(GtkWidget *dialog, const GdkEventKey *event) {
  if (event->keyval != GDK_KEY_F1)
    return FALSE;
  show_help(dialog);
  return TRUE;
}

typedef struct {
  const char *name;
  int width, height; /* as it opened; 0 until then */
} Size;

static void record_size(GtkWindow *dialog, Size *size) {
  if (size->width == 0)
    gtk_window_get_size(dialog, &size->width, &size->height);
}

static void save_size(GtkWindow *dialog, G_GNUC_UNUSED int response, const Size *size) {
  int width, height;

  gtk_window_get_size(dialog, &width, &height);
  if (size->width && (width != size->width || height != size->height))
    gc_remember_size(size->name, width, height);
}

static void track_size(GtkWidget *dialog, const char *name) {
  Size *size = g_new(Size, 1);
  int width, height;

  *size = (Size){.name = name};
  if (gc_recall_size(name, &width, &height))
    gtk_window_set_default_size(GTK_WINDOW(dialog), width, height);
  g_object_set_data_full(G_OBJECT(dialog), "gc-size", size, g_free);
  g_signal_connect_after(dialog, "map", G_CALLBACK(record_size), size);
  g_signal_connect(dialog, "response", G_CALLBACK(save_size), size);
}

GtkWidget *gc_ui_dialog_new(const char *name, const char *label, const char *help) {
  gc_ui_init();

  g_autofree char *title = gc_text_plain_label(label);
  g_autofree char *role = g_strconcat(PACKAGE "-", name, NULL);
  GtkWidget *dialog = gimp_dialog_new(title, role, NULL, 0, NULL, NULL, NULL);

  gtk_dialog_add_button(GTK_DIALOG(dialog), _("_Help"), GTK_RESPONSE_HELP);
  g_object_set_data_full(G_OBJECT(dialog), HELP_TEXT, g_strdup(help), g_free);
  g_signal_connect(dialog, "response", G_CALLBACK(intercept_help), NULL);
  g_signal_connect(dialog, "key-press-event", G_CALLBACK(intercept_f1), NULL);
  track_size(dialog, name);
  gimp_window_set_transient(GTK_WINDOW(dialog));
  return dialog;
}

char *gc_ui_filter_help(const GcFilter *filter) {
  g_autofree char *title = gc_text_plain_label(_(filter->label));
  g_autofree char *head =
      g_markup_printf_escaped("<big><b>%s</b></big>\n%s\n<small>%s <tt>%s</tt></small>", title,
                              _(filter->blurb), _("In recipes:"), filter->name);
  GString *help = g_string_new(head);

  for (int i = 0; i < filter->n_params; i++) {
    const GcParam *param = &filter->params[i];
    g_autofree char *label = gc_text_plain_label(_(param->label));
    g_autofree char *allowed = gc_param_describe(param);
    g_autofree char *entry = g_markup_printf_escaped(
        "\n\n<b>%s</b>\n%s\n<small>%s %s\n%s %s\n%s <tt>%s</tt></small>", label, _(param->help),
        _("Values:"), allowed, _("Default:"),
        param->default_text ? param->default_text : _("not set"), _("In recipes:"), param->name);

    g_string_append(help, entry);
  }
  return g_string_free(help, FALSE);
}
