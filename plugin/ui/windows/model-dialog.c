#include "plugin/ui/windows/model-dialog.h"

#include "plugin/common/host.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>

enum { TEXT_WIDTH = 440, RESPONSE_ENDED = 1 };

typedef struct {
  GtkWidget *window, *bar, *notice;
  GString *complaint; /* what the program printed beside its progress */
  gboolean is_reading;
} Dialog;

static void take_line(GObject *lines, GAsyncResult *result, gpointer data) {
  Dialog *dialog = data;
  g_autofree char *line =
      g_data_input_stream_read_line_finish(G_DATA_INPUT_STREAM(lines), result, NULL, NULL);
  guint64 permille = 0;

  if (!line) {
    dialog->is_reading = FALSE;
    gtk_dialog_response(GTK_DIALOG(dialog->window), RESPONSE_ENDED);
    return;
  }
  if (g_ascii_string_to_unsigned(line, 10, 0, 1000, &permille, NULL))
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(dialog->bar), (double)permille / 1000);
  else
    g_string_append_printf(dialog->complaint, "%s%s", dialog->complaint->len ? "\n" : "", line);
  g_data_input_stream_read_line_async(G_DATA_INPUT_STREAM(lines), G_PRIORITY_DEFAULT, NULL,
                                      take_line, dialog);
}

/* FALSE if the user cancels. The program's draft has no name, so killing it leaves nothing. */
static gboolean run_program(Dialog *dialog) {
  g_autofree char *path = gc_host_program_file(GC_FETCH_PROGRAM);
  g_autoptr(GError) error = NULL;
  g_autoptr(GSubprocess) program =
      g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, &error,
                       path, "--progress", NULL);

  g_string_assign(dialog->complaint, error ? error->message : "");
  if (!program)
    return TRUE;

  g_autoptr(GDataInputStream) lines =
      g_data_input_stream_new(g_subprocess_get_stdout_pipe(program));

  dialog->is_reading = TRUE;
  g_data_input_stream_read_line_async(lines, G_PRIORITY_DEFAULT, NULL, take_line, dialog);

  const gboolean ended = gimp_dialog_run(GIMP_DIALOG(dialog->window)) == RESPONSE_ENDED;

  g_subprocess_force_exit(program);
  while (dialog->is_reading)
    gtk_main_iteration();
  return ended;
}

static void build(Dialog *dialog, const GcPublished *model) {
  g_autofree char *description = gc_published_describe(model), *folder = gc_models_folder();
  g_autofree char *shown = g_filename_display_name(folder), *found = gc_published_find(model);
  g_autofree char *text = g_strdup_printf(
      "%s\n\n%s\n\n%s %s",
      found ? _("The model that finds objects is damaged. Shall it be downloaded again?")
            : _("Finding objects needs a model. Shall it be downloaded now?"),
      description,
      _("It is downloaded once, and your pictures never leave this computer. It is kept in"),
      shown);
  g_autofree char *help = g_markup_escape_text(text, -1);
  GtkWidget *box = gc_pad(gc_vbox_new(12), 12);

  dialog->window = gc_ui_dialog_new("model", _("Download a Model"), help);
  gimp_dialog_add_buttons(GIMP_DIALOG(dialog->window), _("_Cancel"), GTK_RESPONSE_CANCEL,
                          _("_Download"), GTK_RESPONSE_OK, NULL);
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(dialog->window)), box);
  gc_box_add(box, gc_wrapped_label_new(text, TEXT_WIDTH));
  dialog->bar = gc_box_add(box, gtk_progress_bar_new());
  dialog->notice = gc_box_add(box, gc_notice_new());
  gtk_widget_show_all(box);
}

gboolean gc_model_dialog_run(const GcPublished *model) {
  g_autoptr(GString) complaint = g_string_new(NULL);
  Dialog dialog = {.complaint = complaint};
  gboolean is_there = gc_published_check(model, TRUE, NULL);

  if (is_there)
    return TRUE;
  build(&dialog, model);
  while (!is_there && gimp_dialog_run(GIMP_DIALOG(dialog.window)) == GTK_RESPONSE_OK) {
    gc_notice_set(dialog.notice, NULL);
    gtk_dialog_set_response_sensitive(GTK_DIALOG(dialog.window), GTK_RESPONSE_OK, FALSE);
    if (!run_program(&dialog))
      break;

    g_autofree char *text = g_utf8_make_valid(complaint->str, -1);

    is_there = gc_published_check(model, TRUE, NULL);
    gc_notice_set(dialog.notice, *text ? text : NULL);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(dialog.bar), 0);
    gtk_dialog_set_response_sensitive(GTK_DIALOG(dialog.window), GTK_RESPONSE_OK, TRUE);
  }
  gtk_widget_destroy(dialog.window);
  return is_there;
}
