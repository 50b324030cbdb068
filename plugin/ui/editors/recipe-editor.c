#include "plugin/ui/editors/recipe-editor.h"

#include "engine/base/text.h"
#include "plugin/ui/editors/step-editor.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define STATE "gc-recipe-editor"
#define FILTER "gc-filter"

enum { WIDTH = 470, LIST_HEIGHT = 100, CONTROLS_HEIGHT = 270, TEXT_HEIGHT = 64 };
/* The holder's padding, the frame and a scroll bar. */
enum { SCROLLER_MARGIN = 36 };
/* GTK takes seconds to lay out the one line of a very large kernel. */
enum { MAX_TEXT_BYTES = 20000 };

typedef struct {
  GcRecipe *recipe;
  GcListener listener;
  int chosen;      /* the step whose controls are shown, or -1 */
  GError *mistake; /* in the text */
  gboolean updating;
  GtkListStore *store;
  GtkWidget *list, *add, *menu, *remove, *raise, *lower, *holder, *controls, *text;
} Editor;

static void editor_free(gpointer data) {
  Editor *editor = data;

  g_clear_error(&editor->mistake);
  g_object_unref(editor->store);
  g_free(editor);
}

static void show_text(Editor *editor) {
  g_autofree char *text = gc_recipe_to_text(editor->recipe, GC_RECIPE_BRIEF);
  gboolean fits = strlen(text) <= MAX_TEXT_BYTES;

  g_clear_error(&editor->mistake);
  editor->updating = TRUE;
  gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor->text)),
                           fits ? g_strchomp(text) : _("Too long to show, but it can be copied."),
                           -1);
  gtk_widget_set_sensitive(editor->text, fits);
  editor->updating = FALSE;
}

static void step_changed(gpointer data) {
  Editor *editor = data;

  show_text(editor);
  gc_notify(editor->listener);
}

/* The controls point into their step, so destroy them before freeing the step. */
static void destroy_controls(Editor *editor) {
  g_clear_pointer(&editor->controls, gtk_widget_destroy);
}

static void show_controls(Editor *editor, int chosen) {
  int count = (int)editor->recipe->len;

  destroy_controls(editor);
  editor->chosen = chosen;
  if (chosen >= 0)
    editor->controls =
        gc_step_editor_new(editor->recipe->pdata[chosen], (GcListener){step_changed, editor});
  else
    editor->controls = gtk_label_new(_("Add a step, or type a recipe below."));
  gtk_widget_show_all(gc_box_fill(editor->holder, editor->controls));
  gtk_widget_set_sensitive(editor->add, count < GC_RECIPE_MAX_STEPS);
  gtk_widget_set_sensitive(editor->remove, chosen >= 0);
  gtk_widget_set_sensitive(editor->raise, chosen > 0);
  gtk_widget_set_sensitive(editor->lower, chosen >= 0 && chosen < count - 1);
}

static void show_steps(Editor *editor, int wanted) {
  int count = (int)editor->recipe->len, chosen = MIN(MAX(wanted, 0), count - 1);

  editor->updating = TRUE;
  gtk_list_store_clear(editor->store);
  for (int i = 0; i < count; i++) {
    const GcStep *step = editor->recipe->pdata[i];
    g_autofree char *label = gc_text_plain_label(_(step->filter->label));
    g_autofree char *line = g_strdup_printf("%d. %s", i + 1, label);

    gtk_list_store_insert_with_values(editor->store, NULL, i, 0, line, -1);
  }
  if (chosen >= 0) {
    GtkTreePath *path = gtk_tree_path_new_from_indices(chosen, -1);

    gtk_tree_view_set_cursor(GTK_TREE_VIEW(editor->list), path, NULL, FALSE);
    gtk_tree_path_free(path);
  }
  editor->updating = FALSE;
  show_controls(editor, chosen);
}

static void steps_changed(Editor *editor, int chosen) {
  show_steps(editor, chosen);
  step_changed(editor);
}

static void cursor_moved(Editor *editor) {
  GtkTreePath *path = NULL;

  if (!editor->updating)
    gtk_tree_view_get_cursor(GTK_TREE_VIEW(editor->list), &path, NULL);
  if (path && *gtk_tree_path_get_indices(path) != editor->chosen) {
    show_controls(editor, *gtk_tree_path_get_indices(path));
    gc_notify(editor->listener);
  }
  gtk_tree_path_free(path);
}

static void add_step(GObject *item, Editor *editor) {
  g_ptr_array_insert(editor->recipe, editor->chosen + 1,
                     gc_step_new(g_object_get_data(item, FILTER)));
  steps_changed(editor, editor->chosen + 1);
}

static void remove_step(Editor *editor) {
  destroy_controls(editor);
  g_ptr_array_remove_index(editor->recipe, editor->chosen);
  steps_changed(editor, editor->chosen);
}

static void move_step(Editor *editor, int to) {
  g_ptr_array_insert(editor->recipe, to, g_ptr_array_steal_index(editor->recipe, editor->chosen));
  steps_changed(editor, to);
}

static void raise_step(Editor *editor) {
  move_step(editor, editor->chosen - 1);
}

static void lower_step(Editor *editor) {
  move_step(editor, editor->chosen + 1);
}

static void text_changed(Editor *editor) {
  if (editor->updating)
    return;

  g_autofree char *text = gc_code_view_get_text(editor->text);

  g_clear_error(&editor->mistake);
  GcRecipe *typed = *text ? gc_recipe_parse(text, &editor->mistake) : gc_recipe_new();
  if (typed) {
    destroy_controls(editor);
    g_ptr_array_set_size(editor->recipe, 0);
    g_ptr_array_extend_and_steal(editor->recipe, typed);
    show_steps(editor, editor->chosen);
  }
  gc_notify(editor->listener);
}

static void copy(const char *text) {
  GtkClipboard *clipboard = gtk_clipboard_get(GDK_SELECTION_CLIPBOARD);

  gtk_clipboard_set_text(clipboard, text, -1);
  /* The text would otherwise end with this process, when the dialog closes. */
  gtk_clipboard_store(clipboard);
}

static void copy_text(const Editor *editor) {
  g_autofree char *text = gc_recipe_to_text(editor->recipe, GC_RECIPE_BRIEF);

  copy(g_strchomp(text));
}

static void copy_script(const Editor *editor) {
  g_autofree char *text = gc_recipe_to_text(editor->recipe, GC_RECIPE_BRIEF);
  g_autoptr(GString) call = g_string_new(g_strchomp(text));

  g_string_replace(call, "\\", "\\\\", 0);
  g_string_replace(call, "\"", "\\\"", 0);
  g_string_replace(call, "\n", "\\n", 0);
  g_string_prepend(call, GC_GIMP3
                             ? "(plug-in-cuda-apply #:run-mode RUN-NONINTERACTIVE #:image image "
                               "#:drawables drawables #:recipe \""
                             : "(plug-in-cuda-apply RUN-NONINTERACTIVE image drawable \"");
  copy(g_string_append(call, "\")")->str);
}

static void pop_up_filters(const Editor *editor) {
  gc_menu_pop_up_below(editor->menu, editor->add);
}

static GtkWidget *filter_menu_new(Editor *editor) {
  GtkWidget *menu = gtk_menu_new();

  for (const GcFilter *const *filter = gc_filters; *filter; filter++) {
    g_auto(GStrv) label = g_regex_split_simple("\\.\\.\\.|…", _((*filter)->label), 0, 0);
    GtkWidget *item = gtk_menu_item_new_with_mnemonic(label[0]);

    gtk_widget_set_tooltip_text(item, _((*filter)->blurb));
    g_object_set_data(G_OBJECT(item), FILTER, (gpointer)*filter);
    g_signal_connect(item, "activate", G_CALLBACK(add_step), editor);
    gtk_menu_shell_append(GTK_MENU_SHELL(menu), item);
  }
  gtk_menu_attach_to_widget(GTK_MENU(menu), editor->add, NULL);
  g_signal_connect_swapped(editor->add, "destroy", G_CALLBACK(gtk_widget_destroy), menu);
  gtk_widget_show_all(menu);
  return menu;
}

static GtkWidget *steps_new(Editor *editor) {
  GtkWidget *box = gc_hbox_new(6), *buttons = gc_vbox_new(2);

  editor->store = gtk_list_store_new(1, G_TYPE_STRING);
  editor->list = g_object_new(GTK_TYPE_TREE_VIEW, "model", editor->store, "headers-visible", FALSE,
                              "enable-search", FALSE, NULL);
  gtk_tree_view_insert_column_with_attributes(GTK_TREE_VIEW(editor->list), 0, NULL,
                                              gtk_cell_renderer_text_new(), "text", 0, NULL);
  gtk_tree_selection_set_mode(gtk_tree_view_get_selection(GTK_TREE_VIEW(editor->list)),
                              GTK_SELECTION_BROWSE);
  g_signal_connect_swapped(editor->list, "cursor-changed", G_CALLBACK(cursor_moved), editor);
  gc_box_fill(box, gc_scroller_new(editor->list, LIST_HEIGHT));
  gc_box_add(box, buttons);
  editor->add =
      gc_box_add(buttons, gc_text_button_new(_("_Add…"), _("Add a step after the chosen one"),
                                             G_CALLBACK(pop_up_filters), editor));
  editor->menu = filter_menu_new(editor);
  editor->remove = gc_box_add(buttons, gc_text_button_new(_("Re_move"), _("Remove the chosen step"),
                                                          G_CALLBACK(remove_step), editor));
  editor->raise = gc_box_add(buttons, gc_text_button_new(_("_Up"), _("Run the chosen step earlier"),
                                                         G_CALLBACK(raise_step), editor));
  editor->lower = gc_box_add(buttons, gc_text_button_new(_("_Down"), _("Run the chosen step later"),
                                                         G_CALLBACK(lower_step), editor));
  return box;
}

static void ignore_change(G_GNUC_UNUSED gpointer data) {
}

static int measure_widest_controls(void) {
  int widest = 0;

  for (const GcFilter *const *filter = gc_filters; *filter; filter++) {
    g_autoptr(GcStep) step = gc_step_new(*filter);
    GtkWidget *controls =
        g_object_ref_sink(gc_step_editor_new(step, (GcListener){ignore_change, NULL}));

    gtk_widget_show_all(controls);
    int width = gc_widget_min_width(controls);
    widest = MAX(widest, width);
    gtk_widget_destroy(controls);
    g_object_unref(controls);
  }
  return widest;
}

/* Fits the widest step from the start, since the buttons would move if the window grew. */
static GtkWidget *controls_new(Editor *editor) {
  GtkWidget *viewport = gtk_viewport_new(NULL, NULL);

  editor->holder = gc_pad(gc_vbox_new(0), 6);
  gtk_viewport_set_shadow_type(GTK_VIEWPORT(viewport), GTK_SHADOW_NONE);
  gtk_container_add(GTK_CONTAINER(viewport), editor->holder);

  GtkWidget *scroller = gc_scroller_new(viewport, CONTROLS_HEIGHT);
  g_object_set(scroller, "width-request", measure_widest_controls() + SCROLLER_MARGIN, NULL);
  gc_widget_let_shrink(scroller);
  gtk_container_set_focus_vadjustment(
      GTK_CONTAINER(editor->holder),
      gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scroller)));
  return scroller;
}

static GtkWidget *text_new(Editor *editor) {
  GtkWidget *box = gc_vbox_new(2), *bar = gc_box_add(box, gc_hbox_new(4));

  editor->text = gc_code_view_new();
  gtk_text_view_set_wrap_mode(GTK_TEXT_VIEW(editor->text), GTK_WRAP_WORD_CHAR);
  g_signal_connect_swapped(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor->text)), "changed",
                           G_CALLBACK(text_changed), editor);
  gc_box_fill(bar, g_object_new(GTK_TYPE_LABEL, "label", _("Recipe _text:"), "use-underline", TRUE,
                                "xalign", 0.0, "mnemonic-widget", editor->text, NULL));
  gc_box_add(bar, gc_text_button_new(_("Cop_y"), _("Copy the recipe's text"), G_CALLBACK(copy_text),
                                     editor));
  gc_box_add(bar, gc_text_button_new(_("Copy as Script-_Fu"),
                                     _("Copy a Script-Fu call that runs this recipe"),
                                     G_CALLBACK(copy_script), editor));
  gc_box_add(box, gc_scroller_new(editor->text, TEXT_HEIGHT));
  gtk_widget_set_size_request(bar, WIDTH, -1);
  return box;
}

GtkWidget *gc_recipe_editor_new(GcRecipe *recipe, GcListener listener) {
  GtkWidget *box = gc_vbox_new(6);
  Editor *editor = g_new0(Editor, 1);

  editor->recipe = recipe;
  editor->listener = listener;
  gc_box_add(box, steps_new(editor));
  gc_box_fill(box, controls_new(editor));
  gc_box_add(box, text_new(editor));
  show_steps(editor, 0);
  show_text(editor);
  g_object_set_data_full(G_OBJECT(box), STATE, editor, editor_free);
  return box;
}

void gc_recipe_editor_show_chosen(GtkWidget *box, const GcRecipe *chosen) {
  const Editor *editor = g_object_get_data(G_OBJECT(box), STATE);

  if (editor->chosen >= 0 && editor->chosen < (int)chosen->len)
    gc_step_editor_show_chosen(editor->controls, chosen->pdata[editor->chosen]);
}

gboolean gc_recipe_editor_check(GtkWidget *box, GError **error) {
  const Editor *editor = g_object_get_data(G_OBJECT(box), STATE);

  if (!editor->mistake)
    return editor->chosen < 0 || gc_step_editor_check(editor->controls, error);
  g_propagate_error(error, g_error_copy(editor->mistake));
  return FALSE;
}
