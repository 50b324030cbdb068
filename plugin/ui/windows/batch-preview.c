#include "plugin/ui/windows/batch-preview.h"

#include "batch/plan/files.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/batch-process.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

enum { SIDE = 480, RESPONSE_NEXT = 1 };

typedef struct {
  GcBatch batch;
  GCancellable *stop;
  GtkWidget *bar, *log;
} Preview;

/* NULL after a failure or a stop. @recipe may be NULL. */
static GdkPixbuf *render(const Preview *self, const char *input, const GcRecipe *recipe) {
  const GcBatchOptions options = {.output = {.strip = TRUE,
                                             .strip_gps = TRUE,
                                             .srgb = TRUE,
                                             .use_profile = self->batch.options->output.use_profile,
                                             .depth = GC_DEPTH_8,
                                             .sizes = {SIDE},
                                             .n_sizes = 1},
                                  .name = "preview",
                                  .format = "png",
                                  .timeout = self->batch.options->timeout};
  g_autofree char *folder = g_dir_make_tmp(PACKAGE "-preview-XXXXXX", NULL);
  g_autofree char *path = folder ? g_build_filename(folder, "preview.png", NULL) : NULL;
  GcBatch batch = self->batch;

  if (!folder)
    return NULL;
  batch.recipe = recipe;
  batch.options = &options;
  gc_batch_process_run(batch, input, folder, self->stop, self->bar, self->log);

  GdkPixbuf *pixbuf = gdk_pixbuf_new_from_file(path, NULL);

  g_unlink(path);
  g_rmdir(folder);
  return pixbuf;
}

/* Returns whether the user asks for the next file. */
static gboolean show(const Preview *self, const GcTask *task) {
  g_autoptr(GdkPixbuf) before = render(self, task->input, NULL);
  g_autoptr(GdkPixbuf) after = before ? render(self, task->input, self->batch.recipe) : NULL;
  g_autofree char *name = gc_printable(task->input);

  if (!after)
    return FALSE;
  gc_log_clear(self->log);

  GtkWidget *dialog = gimp_dialog_new(
      _("Preview"), PACKAGE "-batch-preview", gtk_widget_get_toplevel(self->log), GTK_DIALOG_MODAL,
      NULL, NULL, _("_Next File"), RESPONSE_NEXT, _("_Close"), GTK_RESPONSE_CLOSE, NULL);
  GtkWidget *box =
      gc_box_add(gtk_dialog_get_content_area(GTK_DIALOG(dialog)), gc_pad(gc_vbox_new(8), 12));

  gc_box_add(box,
             g_object_new(GTK_TYPE_LABEL, "label", name, "ellipsize", PANGO_ELLIPSIZE_START, NULL));

  GtkWidget *pair = gc_box_add(box, gc_hbox_new(8));

  gc_box_add(pair, gc_frame_new(_("Before"), gtk_image_new_from_pixbuf(before)));
  gc_box_add(pair, gc_frame_new(_("After"), gtk_image_new_from_pixbuf(after)));
  gtk_widget_show_all(dialog);

  const int response = gtk_dialog_run(GTK_DIALOG(dialog));

  gtk_widget_destroy(dialog);
  return response == RESPONSE_NEXT;
}

void gc_batch_preview_run(GcBatch batch, const char *folder, GCancellable *stop, GtkWidget *bar,
                          GtkWidget *log) {
  const Preview self = {batch, stop, bar, log};
  g_autoptr(GError) error = NULL;
  g_autoptr(GcTaskList) list =
      gc_task_list_new((const char *const[]){folder, NULL}, "", batch.options, &error);

  gc_log_clear(log);
  if (!list)
    gc_log_append(log, error->message);
  for (guint i = 0; list && show(&self, list->tasks->pdata[i]);)
    i = (i + 1) % list->tasks->len;
  gtk_progress_bar_set_text(GTK_PROGRESS_BAR(bar), _("Not run yet"));
  gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(bar), 0);
}
