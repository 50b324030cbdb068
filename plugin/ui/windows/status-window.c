#include "plugin/ui/windows/status-window.h"

#include "plugin/common/host.h"
#include "plugin/ui/widgets/device.h"
#include "plugin/ui/widgets/widgets.h"
#include "plugin/ui/windows/status-selftest.h"

#include <glib/gi18n-lib.h>

enum { RESPONSE_RESET = 1, TEXT_WIDTH = 380 };
enum { DEVICE, DRIVER, MODE, MODE_REASON, CARD_MEMORY, REASON, ADVICE, N_FACTS };

static const char *const fact_labels[N_FACTS] = {
    N_("Filters run on:"), N_("Driver:"),          N_("Memory mode:"), N_("Why this mode:"),
    N_("GPU memory:"),     N_("Why not the GPU:"), N_("What to do:")};

typedef struct {
  GtkWidget *dialog, *names[N_FACTS], *facts[N_FACTS], *backend, *memory, *budget;
  GCancellable *query; /* the latest; the answers to earlier ones are dropped */
  GcSettings queried;
} Window;

static GcSettings chosen_settings(const Window *window) {
  return (GcSettings){
      .backend = gtk_combo_box_get_active(GTK_COMBO_BOX(window->backend)),
      .memory = gtk_combo_box_get_active(GTK_COMBO_BOX(window->memory)),
      .budget_mb = gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(window->budget)),
  };
}

static void show_settings(const Window *window, const GcSettings *settings) {
  gtk_combo_box_set_active(GTK_COMBO_BOX(window->backend), settings->backend);
  gtk_combo_box_set_active(GTK_COMBO_BOX(window->memory), settings->memory);
  gtk_spin_button_set_value(GTK_SPIN_BUTTON(window->budget), settings->budget_mb);
}

/* A fact that is NULL or empty loses its row. */
static void show_facts(const Window *window, const char *const *facts) {
  for (int i = 0; i < N_FACTS; i++) {
    gboolean known = facts[i] && *facts[i];

    gtk_label_set_text(GTK_LABEL(window->facts[i]), known ? facts[i] : "");
    gtk_widget_set_visible(window->facts[i], known);
    gtk_widget_set_visible(window->names[i], known);
  }
}

static const char *mode_label(const char *mode) {
  return g_str_equal(mode, gc_memory_names[GC_MEMORY_UNIFIED]) ? _("Unified") : _("Explicit");
}

static void show_status(G_GNUC_UNUSED GObject *source, GAsyncResult *result, gpointer data) {
  g_autoptr(GcStatus) status = g_task_propagate_pointer(G_TASK(result), NULL);
  const Window *window = data;

  if (!status)
    return;

  gboolean gpu_missing = !status->cuda && window->queried.backend == GC_BACKEND_CUDA;
  g_autofree char *driver = g_strdup_printf(_("Supports CUDA %s"), status->driver);
  g_autofree char *memory = g_strdup_printf(_("%lu MB free of %lu MB"), (gulong)status->free_mb,
                                            (gulong)status->total_mb);

  show_facts(window, (const char *[N_FACTS]){
                         [DEVICE] = gpu_missing ? _("Nothing: the back end is set to the GPU only")
                                                : status->device,
                         [DRIVER] = *status->driver ? driver : NULL,
                         [MODE] = status->cuda ? mode_label(status->memory) : NULL,
                         [MODE_REASON] = status->memory_reason,
                         [CARD_MEMORY] = status->cuda ? memory : NULL,
                         [REASON] = status->reason,
                         [ADVICE] = status->advice,
                     });
}

static void query(Window *window) {
  g_autofree char *worker_path = gc_host_worker_path();
  g_autoptr(GError) error = NULL;

  g_cancellable_cancel(window->query);
  g_clear_object(&window->query);
  window->queried = chosen_settings(window);
  if (!gc_settings_read_environment(&window->queried, &error)) {
    show_facts(window, (const char *[N_FACTS]){
                           [DEVICE] = _("Nothing: an environment variable is wrong"),
                           [REASON] = error->message,
                           [ADVICE] = _("Correct or unset the variable, then restart GIMP."),
                       });
    return;
  }
  window->query = g_cancellable_new();
  gtk_label_set_text(GTK_LABEL(window->facts[DEVICE]), _("Looking for a GPU…"));

  g_autoptr(GTask) task = g_task_new(NULL, window->query, show_status, window);

  gc_ui_find_status(task, gc_engine_new(&window->queried, worker_path, gc_host_owner()));
}

static GtkWidget *text_new(const char *text) {
  GtkWidget *label = gc_wrapped_label_new(text, TEXT_WIDTH);

  g_object_set(label, "yalign", 0.0, "ypad", 2, NULL);
  return label;
}

static GtkWidget *facts_new(Window *window, GtkSizeGroup *labels) {
  GtkWidget *table = gc_table_new(0, 6);

  for (int i = 0; i < N_FACTS; i++) {
    window->facts[i] = text_new(NULL);
    gtk_label_set_selectable(GTK_LABEL(window->facts[i]), TRUE);
    window->names[i] = gc_table_add_row(table, i, _(fact_labels[i]), window->facts[i], GC_GROW_X);
    g_object_set(window->names[i], "yalign", 0.0, "ypad", 2, NULL);
    gtk_size_group_add_widget(labels, window->names[i]);
  }
  return table;
}

/* Adds a setting, and under it a note if the environment's @variable wins. */
static void add_setting(GtkWidget *table, GtkSizeGroup *labels, int row, const char *text,
                        GtkWidget *widget, const char *variable) {
  const char *value = g_getenv(variable);

  gtk_size_group_add_widget(labels, gc_table_add_row(table, 2 * row, text, widget, GC_GROW_X));
  if (!value || !*value)
    return;

  g_autofree char *valid = g_utf8_make_valid(value, -1);
  g_autofree char *note =
      g_strdup_printf(_("Overridden by the environment: %s=%s"), variable, valid);
  GtkWidget *label = text_new(note);

  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_STYLE, PANGO_STYLE_ITALIC, -1);
  gc_table_attach(table, label, 1, 2 * row + 1, 1, GC_GROW_X);
}

static gboolean is_built(G_GNUC_UNUSED int mode, G_GNUC_UNUSED gpointer data) {
#ifdef HAVE_UNIFIED_MEMORY
  return TRUE;
#else
  return mode != GC_MEMORY_UNIFIED;
#endif
}

static GtkWidget *settings_new(Window *window, GtkSizeGroup *labels) {
  GtkWidget *table = gc_table_new(2, 6);

  window->backend = gimp_int_combo_box_new(_("Automatic"), GC_BACKEND_AUTO, _("GPU only"),
                                           GC_BACKEND_CUDA, _("CPU only"), GC_BACKEND_CPU, NULL);
  window->memory =
      gimp_int_combo_box_new(_("Automatic"), GC_MEMORY_AUTO, _("Unified"), GC_MEMORY_UNIFIED,
                             _("Explicit"), GC_MEMORY_EXPLICIT, NULL);
  gimp_int_combo_box_set_sensitivity(GIMP_INT_COMBO_BOX(window->memory), is_built, NULL, NULL);
  window->budget = gimp_spin_button_new_with_range(0, GC_MAX_BUDGET_MB, 1);
  gtk_spin_button_set_increments(GTK_SPIN_BUTTON(window->budget), 64, 1024);
  gtk_entry_set_activates_default(GTK_ENTRY(window->budget), TRUE);

  gimp_help_set_help_data(window->backend,
                          _("Automatic uses the GPU if it can, and the CPU otherwise"), NULL);
  gimp_help_set_help_data(window->memory,
                          _("Automatic starts with explicit copies, and moves to unified memory "
                            "once that has passed a check on this card"),
                          NULL);
  gimp_help_set_help_data(
      window->budget,
      _("The most working memory that a filter may use; 0 chooses it from what is free"), NULL);
  add_setting(table, labels, 0, _("_Back end:"), window->backend, GC_ENV_BACKEND);
  add_setting(table, labels, 1, _("_Memory mode:"), window->memory, GC_ENV_MEMORY);
  add_setting(table, labels, 2, _("B_udget in MB:"), window->budget, GC_ENV_BUDGET);
  return table;
}

static void build(Window *window) {
  g_autofree char *help = g_markup_escape_text(
      _("The filters run on an NVIDIA GPU if there is one, and on the CPU otherwise. The status "
        "shows what the settings below it would give; OK stores them for all filters.\n\n"
        "With the back end set to the GPU only, a filter fails rather than fall back to the CPU. "
        "A smaller budget makes a filter work in smaller bands; 0 chooses it automatically.\n\n"
        "The self-test runs every filter on the GPU and compares the result with the CPU's. It "
        "does not touch your images."),
      -1);

  window->dialog = gc_ui_dialog_new("info", _("GPU Status"), help);
  gtk_dialog_add_buttons(GTK_DIALOG(window->dialog), _("_Reset"), RESPONSE_RESET, _("_Cancel"),
                         GTK_RESPONSE_CANCEL, _("_OK"), GTK_RESPONSE_OK, NULL);
  gtk_dialog_set_default_response(GTK_DIALOG(window->dialog), GTK_RESPONSE_OK);

  GtkWidget *box = gc_pad(gc_vbox_new(12), 12);
  GtkSizeGroup *labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL);

  gc_box_add(box, gc_frame_new(_("Status"), facts_new(window, labels)));
  gc_box_add(box, gc_frame_new(_("Settings"), settings_new(window, labels)));
  gc_box_fill(box, gc_frame_new(_("Self-Test"), gc_status_selftest_new()));
  g_object_unref(labels);
  gc_box_fill(gtk_dialog_get_content_area(GTK_DIALOG(window->dialog)), box);
  gtk_widget_show_all(box);
  show_facts(window, (const char *[N_FACTS]){[DEVICE] = _("Looking for a GPU…")});
  /* A selectable label that has the focus selects all of itself. */
  gtk_widget_grab_focus(
      gtk_dialog_get_widget_for_response(GTK_DIALOG(window->dialog), GTK_RESPONSE_OK));
}

static gboolean save(const Window *window, const char *path) {
  g_autoptr(GError) error = NULL;

  gtk_spin_button_update(GTK_SPIN_BUTTON(window->budget));

  GcSettings settings = chosen_settings(window);

  if (gc_settings_save(&settings, path, &error))
    return TRUE;
  gc_ui_show_error(window->dialog, _("Could Not Save the Settings"), error->message);
  return FALSE;
}

gboolean gc_status_window_run(void) {
  g_autofree char *path = gc_host_settings_path();
  g_autoptr(GError) error = NULL;
  GcSettings stored = {0};
  Window window = {0};
  int response;

  if (!gc_settings_load(&stored, path, &error))
    stored = (GcSettings){0};
  build(&window);
  show_settings(&window, &stored);
  query(&window);
  g_signal_connect_swapped(window.backend, "changed", G_CALLBACK(query), &window);
  g_signal_connect_swapped(window.memory, "changed", G_CALLBACK(query), &window);
  gtk_widget_show(window.dialog);
  if (error)
    gc_ui_show_error(window.dialog, _("Could Not Read the Settings"), error->message);
  do {
    response = gimp_dialog_run(GIMP_DIALOG(window.dialog));
    if (response == RESPONSE_RESET)
      show_settings(&window, &(GcSettings){0});
  } while (response == RESPONSE_RESET || (response == GTK_RESPONSE_OK && !save(&window, path)));
  g_cancellable_cancel(window.query);
  g_clear_object(&window.query);
  gtk_widget_destroy(window.dialog);
  return response == GTK_RESPONSE_OK;
}
