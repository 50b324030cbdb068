#include "plugin/ui/windows/batch-window.h"

#include "engine/base/error.h"
#include "plugin/common/last-values.h"
#include "plugin/common/window-state.h"
#include "plugin/ui/editors/preset-bar.h"
#include "plugin/ui/editors/recipe-editor.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/batch-form.h"
#include "plugin/ui/windows/batch-preview.h"
#include "plugin/ui/windows/batch-process.h"

#include <glib/gi18n-lib.h>

/* A remembered word that stands for an empty recipe, which the last values cannot hold. */
#define NO_STEPS "no-steps"

enum { RESPONSE_COPY = 1, RESPONSE_START, RESPONSE_PREVIEW };
enum { LOG_HEIGHT = 130 };

typedef struct {
  const GcProcedure *procedure;
  const GcBatch *routes;
  GcRecipe *recipe;
  GCancellable *stop; /* NULL unless a batch is running */
  gboolean closed;
  GtkWidget *dialog, *steps, *form, *presets, *holder, *editor, *bar, *log;
  GtkWidget *files_notice, *recipe_notice;
} Window;

/* An empty recipe is valid here. */
static gboolean check_recipe(const Window *window, GError **error) {
  return gc_recipe_editor_check(window->editor, error) &&
         (window->recipe->len == 0 || gc_check_values(window->recipe, error));
}

static gboolean read_choices(const Window *window, GcBatchChoices *choices, GError **error) {
  if (!check_recipe(window, error) || !gc_batch_form_read(window->form, choices, error))
    return FALSE;
  if (window->recipe->len > 0 || gc_batch_options_suffice(&choices->options))
    return TRUE;
  return gc_fail(error, GC_ERROR_INPUT,
                 _("Add a step to the recipe, or choose a format to only convert the files."));
}

static void changed(gpointer data) {
  const Window *window = data;
  g_auto(GcBatchChoices) choices = {0};
  g_autoptr(GError) error = NULL;
  gboolean valid = read_choices(window, &choices, &error);
  gboolean recipe_is_valid = check_recipe(window, NULL);
  gboolean savable = window->recipe->len > 0 && recipe_is_valid;
  g_autofree char *notice = error ? gc_batch_form_reword(error->message) : NULL;

  gc_notice_set(window->files_notice, recipe_is_valid ? notice : NULL);
  gc_notice_set(window->recipe_notice, recipe_is_valid ? NULL : notice);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(window->dialog), RESPONSE_START, valid);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(window->dialog), RESPONSE_COPY, valid);
  gtk_dialog_set_response_sensitive(GTK_DIALOG(window->dialog), RESPONSE_PREVIEW, valid);
  gc_preset_bar_set_current(window->presets, savable ? window->recipe : NULL);
}

static void set_recipe(GcRecipe *recipe, gpointer data) {
  Window *window = data;

  gtk_window_set_focus(GTK_WINDOW(window->dialog), NULL); /* commits to the old editor */
  g_clear_pointer(&window->editor, gtk_widget_destroy);
  g_clear_pointer(&window->recipe, g_ptr_array_unref);
  window->recipe = recipe;
  window->editor = gc_recipe_editor_new(recipe, (GcListener){changed, window});
  gtk_widget_show_all(gc_box_fill(window->holder, window->editor));
  changed(window);
}

static void save_state(const Window *window) {
  g_auto(GStrv) state = gc_batch_form_get_state(window->form);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

  g_strv_builder_addv(builder, (const char **)state);
  if (window->recipe->len == 0)
    g_strv_builder_add(builder, NO_STEPS);
  else if (gc_check_values(window->recipe, NULL))
    gc_remember_values(window->procedure, window->recipe);

  g_auto(GStrv) words = g_strv_builder_end(builder);

  gc_remember_words(window->procedure->name, (const char *const *)words);
}

static void load_state(Window *window) {
  g_auto(GStrv) words = gc_recall_words(window->procedure->name);

  set_recipe(g_strv_contains((const char *const *)words, NO_STEPS)
                 ? gc_recipe_new()
                 : gc_starting_values(window->procedure),
             window);
  gc_batch_form_set_state(window->form, (const char *const *)words);
}

static void add_word(GString *command, const char *word) {
  g_autofree char *quoted = g_regex_match_simple("\\A[\\w/.=-]+\\z", word, G_REGEX_RAW, 0)
                                ? g_strdup(word)
                                : g_shell_quote(word);

  g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
}

static void copy_command(const Window *window, const GcBatchChoices *choices) {
  GtkClipboard *clipboard = gtk_widget_get_clipboard(window->dialog, GDK_SELECTION_CLIPBOARD);
  g_autoptr(GString) command = g_string_new(NULL);
  g_autofree char *recipe = gc_recipe_to_text(window->recipe, GC_RECIPE_BRIEF);
  /* The slash marks a folder, even if its name ends like an image's. */
  g_autofree char *output = g_build_filename(choices->output, "/", NULL);

  for (char **word = choices->words; *word; word++)
    add_word(command, *word);
  if (window->recipe->len > 0) {
    add_word(command, "-r");
    add_word(command, g_strchomp(g_strdelimit(recipe, "\n", ' ')));
  }
  add_word(command, "-o");
  add_word(command, output);
  add_word(command, choices->input);
  if (!g_utf8_validate(command->str, -1, NULL)) {
    gc_log_append(window->log, _("A folder's name is not UTF-8, so it cannot be copied as text."));
    return;
  }
  gtk_clipboard_set_text(clipboard, command->str, -1);
  gtk_clipboard_set_can_store(clipboard, NULL, 0);
  gc_log_append(window->log, command->str);
}

static void show_running(const Window *window) {
  GtkDialog *dialog = GTK_DIALOG(window->dialog);

  gtk_widget_set_sensitive(window->form, !window->stop);
  gtk_dialog_set_response_sensitive(dialog, RESPONSE_PREVIEW, !window->stop);
  gtk_widget_set_sensitive(window->steps, !window->stop);
  gtk_button_set_label(GTK_BUTTON(gtk_dialog_get_widget_for_response(dialog, RESPONSE_START)),
                       window->stop ? _("Sto_p") : _("Sta_rt"));
}

static void start(Window *window, const GcBatchChoices *choices, gboolean previews) {
  GcBatch batch = *window->routes;
  g_autoptr(GcRecipe) recipe = window->recipe->len ? gc_recipe_copy(window->recipe) : NULL;

  batch.recipe = recipe;
  batch.options = &choices->options;
  save_state(window);
  window->stop = g_cancellable_new();
  show_running(window);
  if (previews)
    gc_batch_preview_run(batch, choices->input, window->stop, window->bar, window->log);
  else
    gc_batch_process_run(batch, choices->input, choices->output, window->stop, window->bar,
                         window->log);
  g_clear_object(&window->stop);
  show_running(window);
}

/* A batch runs inside this handler, so Stop and Close enter the handler again. */
static void respond(Window *window, int response) {
  g_auto(GcBatchChoices) choices = {0};

  gtk_window_set_focus(GTK_WINDOW(window->dialog), NULL); /* commits a half-typed number */
  if (response < RESPONSE_COPY) {
    window->closed =
        !window->stop ||
        gc_confirm(window->dialog, _("Stop the batch? The finished results stay."), _("_Stop"));
    if (window->closed)
      g_cancellable_cancel(window->stop);
  } else if (response == RESPONSE_START && window->stop) {
    g_cancellable_cancel(window->stop);
  } else if (!read_choices(window, &choices, NULL)) {
    changed(window);
  } else if (response == RESPONSE_COPY) {
    copy_command(window, &choices);
  } else {
    start(window, &choices, response == RESPONSE_PREVIEW);
  }
}

static GtkWidget *files_new(Window *window) {
  GtkWidget *box = gc_vbox_new(8);

  window->form = gc_box_add(box, gc_batch_form_new((GcListener){changed, window}));
  window->files_notice = gc_box_add(box, gc_notice_new());
  window->bar = gc_box_add(box, gc_progress_bar_new(_("Not run yet")));
  window->log = gc_log_new();
  gc_box_fill(box, gc_widget_let_shrink(gc_scroller_new(window->log, LOG_HEIGHT)));
  return box;
}

static GtkWidget *steps_new(Window *window) {
  GtkWidget *box = gc_vbox_new(6);

  window->presets = gc_box_add(box, gc_preset_bar_new(NULL, set_recipe, window));
  window->holder = gc_box_fill(box, gc_vbox_new(0));
  window->recipe_notice = gc_box_add(box, gc_notice_new());
  return gc_frame_new(_("Recipe"), box);
}

static void build(Window *window) {
  g_autofree char *help = g_markup_escape_text(
      _("Batch applies a recipe, which is a list of filters, to each image in a folder. Preview "
        "shows it on one of the files first. With no steps the files are only converted.\n\n"
        "A result appears only when it is whole. A file that fails does not stop the others. "
        "Failures, and whatever had to change on the way, are listed below the progress bar. "
        "After Stop, Start goes on where the batch ended, if existing results are skipped.\n\n"
        "Copy Command Line puts the same batch on the clipboard, for a terminal or a script."),
      -1);

  window->dialog = gc_ui_dialog_new(window->procedure->name, _(window->procedure->label), help);
  gtk_dialog_add_buttons(GTK_DIALOG(window->dialog), _("Copy Command _Line"), RESPONSE_COPY,
                         _("Preview"), RESPONSE_PREVIEW, _("_Close"), GTK_RESPONSE_CLOSE,
                         _("Sta_rt"), RESPONSE_START, NULL);

  GtkWidget *box = gc_pad(gc_hbox_new(18), 12);

  gc_box_fill(box, files_new(window));
  window->steps = gc_box_add(box, steps_new(window));
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(window->dialog)), box);
  gtk_widget_show_all(box);
  g_signal_connect_swapped(window->dialog, "response", G_CALLBACK(respond), window);
  /* Closing emits a response, and must not destroy the window during a batch. */
  g_signal_connect(window->dialog, "delete-event", G_CALLBACK(gtk_true), NULL);
}

void gc_batch_window_run(const GcProcedure *procedure, const GcBatch *routes) {
  Window window = {.procedure = procedure, .routes = routes};

  build(&window);
  load_state(&window);
  gtk_widget_show(window.dialog);
  while (!window.closed)
    g_main_context_iteration(NULL, TRUE);
  save_state(&window);
  gtk_clipboard_store(gtk_widget_get_clipboard(window.dialog, GDK_SELECTION_CLIPBOARD));
  gtk_widget_destroy(window.dialog);
  g_ptr_array_unref(window.recipe);
}
