#include "plugin/ui/editors/step-editor.h"

#include "engine/base/text.h"
#include "plugin/ui/editors/kernel-editor.h"
#include "plugin/ui/editors/kernel-files.h"
#include "plugin/ui/editors/picture-menu.h"
#include "plugin/ui/widgets/number-grid.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define STATE "gc-step-editor"

enum { SLIDER_WIDTH = 150, SPIN_CHARS = 7, MAX_DIGITS = 6 };
enum { LABEL, SLIDER, SPIN, AUTOMATIC, N_COLUMNS };

typedef struct Editor Editor;

typedef struct {
  Editor *editor;
  const GcParam *param;
  int index;
  GError *mistake;
  GtkWidget *label, *control;           /* either may be NULL */
  GtkWidget *slider, *spin, *automatic; /* of a number */
  GtkWidget *entry;                     /* of a text */
  gboolean following;                   /* the slider is being moved to the typed value */
} Row;

struct Editor {
  GcStep *step;
  GcListener listener;
  GtkWidget *table;
  gboolean updating;
  int n_rows;
  Row rows[];
};

static void editor_free(gpointer data) {
  Editor *editor = data;

  for (int i = 0; i < editor->n_rows; i++)
    g_clear_error(&editor->rows[i].mistake);
  g_free(editor);
}

static const GcValue *value_of(const Row *row) {
  return &row->editor->step->values[row->index];
}

static gboolean is_active(GtkWidget *toggle) {
  return toggle && gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(toggle));
}

static void update_sensitivity(const Editor *editor) {
  for (int i = 0; i < editor->n_rows; i++) {
    const Row *row = &editor->rows[i];
    gboolean used = gc_step_uses(editor->step, i);
    GtkWidget *widgets[] = {row->label, row->control, row->automatic};

    for (size_t w = 0; w < G_N_ELEMENTS(widgets); w++)
      if (widgets[w])
        gtk_widget_set_sensitive(widgets[w], used);
    if (row->spin) {
      gtk_widget_set_sensitive(row->slider, used && !is_active(row->automatic));
      gtk_widget_set_sensitive(row->spin, used && !is_active(row->automatic));
    }
  }
}

static void changed(const Editor *editor) {
  update_sensitivity(editor);
  gc_notify(editor->listener);
}

static void set_number(Row *row, double number) {
  g_clear_error(&row->mistake);
  gc_step_set_number(row->editor->step, row->index, number, &row->mistake);
  changed(row->editor);
}

static void set_text(Row *row, const char *text) {
  g_clear_error(&row->mistake);
  gc_step_set_text(row->editor->step, row->index, text, &row->mistake);
  changed(row->editor);
}

static void attach(const Row *row, GtkWidget *widget, int from, int to) {
  gc_table_attach(row->editor->table, widget, from, row->index, to - from, GC_GROW_NONE);
}

static void attach_label(Row *row, GtkWidget *target) {
  /* Translators: a parameter's name, in front of its control. */
  g_autofree char *caption = g_strdup_printf(_("%s:"), _(row->param->label));

  row->label = g_object_new(GTK_TYPE_LABEL, "label", caption, "use-underline", TRUE, "xalign", 0.0,
                            "mnemonic-widget", target, NULL);
  gtk_widget_set_tooltip_text(target, _(row->param->help));
  attach(row, row->label, LABEL, SLIDER);
}

static void attach_labelled(Row *row, GtkWidget *control) {
  row->control = control;
  attach_label(row, control);
  attach(row, control, SLIDER, AUTOMATIC);
}

static double round_to(double number, int digits) {
  double unit = pow(10, digits);

  return round(number * unit) / unit;
}

static GtkSpinButton *spin_of(const Row *row) {
  return GTK_SPIN_BUTTON(row->spin);
}

/* A preset may hold more decimals than the descriptor thinks worth showing. */
static void show_number(const Row *row, double number) {
  int digits = row->param->digits;

  while (digits < MAX_DIGITS && round_to(number, digits) != number)
    digits++;
  gtk_spin_button_set_digits(spin_of(row), digits);
  gtk_spin_button_set_value(spin_of(row), number);
}

static void number_changed(Row *row) {
  if (row->editor->updating)
    return;
  if (is_active(row->automatic)) {
    set_text(row, "");
    return;
  }
  /* A slider gives any fraction, but the step gets what the user can read. */
  double number = round_to(gtk_spin_button_get_value(spin_of(row)),
                           (int)gtk_spin_button_get_digits(spin_of(row)));
  set_number(row, CLAMP(number, row->param->min, row->param->max));
}

static void slider_moved(Row *row) {
  if (!row->following)
    gtk_spin_button_set_value(spin_of(row), gtk_range_get_value(GTK_RANGE(row->slider)));
}

/* The spin button takes every legal value, but the slider's range may be narrower. */
static void move_slider(Row *row) {
  row->following = TRUE;
  gtk_range_set_value(GTK_RANGE(row->slider), gtk_spin_button_get_value(spin_of(row)));
  row->following = FALSE;
}

static void try_again(const Row *row) {
  gtk_spin_button_set_value(spin_of(row), fmod(value_of(row)->number + 1, row->param->max));
}

static void add_number(Row *row) {
  const GcParam *param = row->param;
  double span = param->slider_max - param->slider_min;
  double step = fmax(pow(10, floor(log10(span)) - 2), pow(10, -param->digits));
  double page = fmax(step, pow(10, floor(log10(span / 4))));
  gpointer useful = gtk_adjustment_new(0, param->slider_min, param->slider_max, step, page, 0);
  gpointer legal = gtk_adjustment_new(0, param->min, param->max, step, page, 0);

  row->slider = gc_slider_new(useful);
  row->spin = gimp_spin_button_new(legal, step, (guint)param->digits);
  g_object_set(row->slider, "width-request", SLIDER_WIDTH, "tooltip-text", _(param->help), NULL);
  g_object_set(row->spin, "numeric", TRUE, "width-chars", SPIN_CHARS, NULL);
  gc_entry_keep_legible(row->spin);
  attach_label(row, row->spin);
  attach(row, row->slider, SLIDER, SPIN);
  attach(row, row->spin, SPIN, AUTOMATIC);
  show_number(row, value_of(row)->set ? value_of(row)->number : param->suggestion);
  move_slider(row);
  g_signal_connect_swapped(useful, "value-changed", G_CALLBACK(slider_moved), row);
  g_signal_connect_swapped(legal, "value-changed", G_CALLBACK(move_slider), row);
  g_signal_connect_swapped(legal, "value-changed", G_CALLBACK(number_changed), row);
  if (param->unit == GC_UNIT_SEED)
    attach(row, gc_text_button_new(_("_Try Again"), _(param->help), G_CALLBACK(try_again), row),
           AUTOMATIC, N_COLUMNS);
  if (param->default_text)
    return;
  row->automatic = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", _("Automatic"), "active",
                                !value_of(row)->set, "tooltip-text", _(param->help), NULL);
  g_signal_connect_swapped(row->automatic, "toggled", G_CALLBACK(number_changed), row);
  attach(row, row->automatic, AUTOMATIC, N_COLUMNS);
}

static void bool_changed(Row *row) {
  set_number(row, is_active(row->control));
}

static void add_bool(Row *row) {
  row->control =
      g_object_new(GTK_TYPE_CHECK_BUTTON, "label", _(row->param->label), "use-underline", TRUE,
                   "active", value_of(row)->number != 0, "tooltip-text", _(row->param->help), NULL);
  g_signal_connect_swapped(row->control, "toggled", G_CALLBACK(bool_changed), row);
  attach(row, row->control, LABEL, N_COLUMNS);
}

static void choice_changed(Row *row) {
  set_number(row, gtk_combo_box_get_active(GTK_COMBO_BOX(row->control)));
}

static void add_choice(Row *row) {
  GtkWidget *combo = gtk_combo_box_text_new();

  for (const GcChoice *choice = row->param->choices; choice->name; choice++)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(combo), _(choice->label));
  gtk_combo_box_set_active(GTK_COMBO_BOX(combo), (int)value_of(row)->number);
  g_signal_connect_swapped(combo, "changed", G_CALLBACK(choice_changed), row);
  attach_labelled(row, combo);
}

static void channels_changed(Row *row) {
  g_autoptr(GList) toggles = gtk_container_get_children(GTK_CONTAINER(row->control));
  g_autoptr(GString) letters = g_string_new(NULL);

  for (int c = 0; c < 3; c++)
    if (is_active(g_list_nth_data(toggles, c)))
      g_string_append_c(letters, "rgb"[c]);
  set_text(row, letters->str);
}

static void add_channels(Row *row) {
  const char *const names[] = {_("Red"), _("Green"), _("Blue")};
  GtkWidget *box = gc_hbox_new(6);

  for (int c = 0; c < 3; c++) {
    GtkWidget *toggle = gc_box_add(box, gtk_check_button_new_with_label(names[c]));

    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(toggle), (int)value_of(row)->number >> c & 1);
    g_signal_connect_swapped(toggle, "toggled", G_CALLBACK(channels_changed), row);
  }
  attach_labelled(row, box);
  g_autoptr(GList) toggles = gtk_container_get_children(GTK_CONTAINER(box));
  gtk_label_set_mnemonic_widget(GTK_LABEL(row->label), toggles->data);
}

/* The kernel editor may have handed a file's divisor and offset to the step. */
static void kernel_changed(gpointer data) {
  Editor *editor = data;

  editor->updating = TRUE;
  for (Row *row = editor->rows; row < editor->rows + editor->n_rows; row++)
    if (is_active(row->automatic) && value_of(row)->set) {
      gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(row->automatic), FALSE);
      show_number(row, value_of(row)->number);
    }
  editor->updating = FALSE;
  changed(editor);
}

static void add_kernel(Row *row) {
  row->control = gc_kernel_editor_new(row->editor->step, row->index,
                                      (GcListener){kernel_changed, row->editor});
  attach(row, row->control, LABEL, N_COLUMNS);
}

static void matrix_changed(gpointer data) {
  Row *row = data;

  g_clear_error(&row->mistake);
  const GcKernel *matrix = gc_number_grid_get(row->control, &row->mistake);
  if (matrix)
    gc_step_set_kernel(row->editor->step, row->index, matrix, &row->mistake);
  changed(row->editor);
}

static void add_matrix(Row *row) {
  const char *const columns[] = {_("Red"), _("Green"), _("Blue"), _("Offset"), NULL};
  const char *const rows[] = {_("New red"), _("New green"), _("New blue"), NULL};
  const GcKernel *given = value_of(row)->kernel;
  g_autoptr(GcKernel) matrix = gc_kernel_new(4, 3);
  g_autofree char *title = gc_text_plain_label(_(row->param->label));

  for (int i = 0; given && i < given->width * given->height; i++)
    matrix->weights[i / given->width * 4 + i % given->width] = given->weights[i];
  row->control = gc_number_grid_new(columns, rows, (GcListener){matrix_changed, row});
  gc_number_grid_set(row->control, matrix);
  gtk_widget_set_tooltip_text(row->control, _(row->param->help));
  attach(row, gc_frame_new(title, row->control), LABEL, N_COLUMNS);
}

static void text_changed(Row *row) {
  set_text(row, gtk_entry_get_text(GTK_ENTRY(row->entry)));
}

static void add_text(Row *row) {
  const char *text = value_of(row)->set ? value_of(row)->text : "";
  GtkWidget *box = gc_hbox_new(6);

  row->entry =
      gc_box_fill(box, g_object_new(GTK_TYPE_ENTRY, "text", text, "activates-default", TRUE, NULL));
  row->control = box;
  g_signal_connect_swapped(row->entry, "changed", G_CALLBACK(text_changed), row);
  attach_label(row, row->entry);
  attach(row, box, SLIDER, N_COLUMNS);
}

static void browse(Row *row) {
  g_autofree char *path =
      gc_file_choose(row->entry, _(row->param->label), gtk_entry_get_text(GTK_ENTRY(row->entry)));

  if (path && g_utf8_validate(path, -1, NULL))
    gtk_entry_set_text(GTK_ENTRY(row->entry), path);
  else if (path)
    gc_ui_show_error(row->entry, _(row->param->label),
                     _("The file's name is not UTF-8, so it cannot be stored. Rename it."));
}

static void add_table(Row *row) {
  add_text(row);
  if (row->param->reader->takes_text)
    return;
  if (gc_param_is_second_picture(row->param))
    gc_box_add(row->control, gc_picture_menu_new(row->entry, row->param));
  gc_box_add(row->control, gc_icon_button_new(GIMP_ICON_DOCUMENT_OPEN, _("Choose a file"),
                                              G_CALLBACK(browse), row));
}

static void add_row(Row *row) {
  switch (row->param->type) {
  case GC_PARAM_INT:
  case GC_PARAM_NUMBER:
    add_number(row);
    break;
  case GC_PARAM_BOOL:
    add_bool(row);
    break;
  case GC_PARAM_CHOICE:
    add_choice(row);
    break;
  case GC_PARAM_CHANNELS:
    add_channels(row);
    break;
  case GC_PARAM_KERNEL:
    add_kernel(row);
    break;
  case GC_PARAM_MATRIX:
    add_matrix(row);
    break;
  case GC_PARAM_POINTS:
  case GC_PARAM_PLACES:
  case GC_PARAM_BOX:
    add_text(row);
    break;
  case GC_PARAM_TABLE:
    add_table(row);
    break;
  case GC_PARAM_FILE: /* shown by the kernel editor */
    break;
  }
}

GtkWidget *gc_step_editor_new(GcStep *step, GcListener listener) {
  int n_rows = step->filter->n_params;
  Editor *editor = g_malloc0(sizeof(Editor) + (size_t)n_rows * sizeof(Row));
  GtkWidget *table = gc_table_new(6, 6);

  editor->step = step;
  editor->listener = listener;
  editor->table = table;
  editor->n_rows = n_rows;
  for (int i = 0; i < n_rows; i++) {
    editor->rows[i] = (Row){.editor = editor, .param = &step->filter->params[i], .index = i};
    add_row(&editor->rows[i]);
  }
  /* The slider's column takes the spare width even where there is no slider. */
  gc_table_attach(table, gc_vbox_new(0), SLIDER, 0, 1, GC_GROW_X);
  update_sensitivity(editor);
  g_object_set_data_full(G_OBJECT(table), STATE, editor, editor_free);
  return table;
}

/* Rounds to three significant figures, but to at least @digits decimals. */
static double round_for_display(double number, int digits) {
  double needed = number == 0 ? 0 : 2 - floor(log10(fabs(number)));

  return round_to(number, (int)CLAMP(needed, digits, MAX_DIGITS));
}

void gc_step_editor_show_chosen(GtkWidget *table, const GcStep *chosen) {
  Editor *editor = g_object_get_data(G_OBJECT(table), STATE);

  editor->updating = TRUE;
  for (const Row *row = editor->rows; row < editor->rows + editor->n_rows; row++)
    if (chosen->filter == editor->step->filter && is_active(row->automatic) &&
        chosen->values[row->index].set)
      show_number(row, round_for_display(chosen->values[row->index].number, row->param->digits));
  editor->updating = FALSE;
}

gboolean gc_step_editor_check(GtkWidget *table, GError **error) {
  const Editor *editor = g_object_get_data(G_OBJECT(table), STATE);

  for (const Row *row = editor->rows; row < editor->rows + editor->n_rows; row++) {
    if (row->mistake) {
      g_propagate_error(error, g_error_copy(row->mistake));
      return FALSE;
    }
    if (row->param->type == GC_PARAM_KERNEL && !gc_kernel_editor_check(row->control, error))
      return FALSE;
  }
  return TRUE;
}
