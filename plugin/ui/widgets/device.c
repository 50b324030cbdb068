#include "plugin/ui/widgets/device.h"

#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>

#define HAS_FALLEN_BACK "gc-has-fallen-back"

static void show_cpu(GtkWidget *label, const char *reason) {
  g_autofree char *text = g_strdup_printf(_("CPU: %s"), reason);

  gtk_label_set_text(GTK_LABEL(label), text);
  gtk_widget_set_tooltip_text(label, text);
}

static void find_status(GTask *task, G_GNUC_UNUSED gpointer source, gpointer engine,
                        G_GNUC_UNUSED GCancellable *cancellable) {
  g_task_return_pointer(task, gc_engine_status(engine), (GDestroyNotify)gc_status_free);
}

void gc_ui_find_status(GTask *task, GcEngine *engine) {
  g_task_set_task_data(task, engine, (GDestroyNotify)gc_engine_free);
  g_task_run_in_thread(task, find_status);
}

static void show_status(GObject *label, GAsyncResult *result, G_GNUC_UNUSED gpointer data) {
  g_autoptr(GcStatus) status = g_task_propagate_pointer(G_TASK(result), NULL);

  if (!gtk_widget_get_parent(GTK_WIDGET(label)) || g_object_get_data(label, HAS_FALLEN_BACK))
    return;
  if (status->cuda || !*status->reason)
    gtk_label_set_text(GTK_LABEL(label), status->device);
  else
    show_cpu(GTK_WIDGET(label), status->reason);
  if (*status->advice)
    gtk_widget_set_tooltip_text(GTK_WIDGET(label), status->advice);
}

GtkWidget *gc_ui_device_label_new(void) {
  g_autoptr(GError) error = NULL;
  GcEngine *engine = gc_host_engine(&error);
  GtkWidget *label = gtk_label_new(engine ? _("Looking for a GPU…") : error->message);

  g_object_set(label, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 30, NULL);
  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_STYLE, PANGO_STYLE_ITALIC, -1);
  if (engine) {
    g_autoptr(GTask) task = g_task_new(label, NULL, show_status, NULL);

    gc_ui_find_status(task, engine);
  }
  return label;
}

void gc_ui_device_label_set_fallback(GtkWidget *label, const char *reason) {
  g_object_set_data(G_OBJECT(label), HAS_FALLEN_BACK, label);
  show_cpu(label, reason);
}
