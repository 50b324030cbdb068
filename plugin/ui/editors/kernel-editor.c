#include "plugin/ui/editors/kernel-editor.h"

#include "plugin/common/kernel-values.h"
#include "plugin/ui/editors/kernel-files.h"
#include "plugin/ui/editors/kernel-picture.h"
#include "plugin/ui/widgets/number-grid.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define STATE "gc-kernel-editor"
#define FIRST_KERNEL "identity"

enum { LARGEST_GRID = 7, PAGE_HEIGHT = 150 };
enum { GRID_PAGE, TEXT_PAGE };

/* The view in which the user made a change. Only the other views are updated. */
typedef enum { ELSEWHERE, IN_GRID, IN_TEXT } Origin;

typedef struct {
  GcStep *step;
  int index, file_index; /* of the two parameters; file_index is -1 if there is no file */
  GcListener listener;
  GcKernel *kernel; /* the last valid kernel, kept while the editor is switched off */
  GError *mistake;
  gboolean typed; /* the user wrote the text, so no scaling is carried over */
  gboolean updating;
  GtkWidget *body, *names, *notebook, *width, *height, *grid, *too_large, *text, *picture, *file;
} Editor;

static void editor_free(gpointer data) {
  Editor *editor = data;

  gc_kernel_free(editor->kernel);
  g_clear_error(&editor->mistake);
  g_free(editor);
}

static void reset_value(GcStep *step, int index) {
  if (index < 0)
    return;
  const char *default_text = step->filter->params[index].default_text;
  gc_step_set_text(step, index, default_text ? default_text : "", NULL);
}

static const char *file_in_use(const Editor *editor) {
  const GcValue *values = editor->step->values;

  return editor->file_index >= 0 && values[editor->file_index].set ? values[editor->file_index].text
                                                                   : NULL;
}

static const GcValue *value_in_use(const Editor *editor) {
  return &editor->step->values[file_in_use(editor) ? editor->file_index : editor->index];
}

static int name_in_use(const Editor *editor) {
  const GcValue *value = &editor->step->values[editor->index];

  for (int i = 0; value->set && !file_in_use(editor) && gc_named_kernels[i].name; i++)
    if (strcmp(gc_named_kernels[i].name, value->text) == 0)
      return i;
  return -1;
}

static gboolean fits_grid(const GcKernel *kernel) {
  return kernel->width <= LARGEST_GRID && kernel->height <= LARGEST_GRID;
}

static void show_file(const Editor *editor) {
  const char *path = file_in_use(editor);
  g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
  g_autofree char *text = path ? g_strdup_printf(_("Read from the file \"%s\""), name) : NULL;

  gtk_label_set_text(GTK_LABEL(editor->file), path ? text : "");
  gtk_widget_set_visible(editor->file, path != NULL);
}

static void show_kernel(Editor *editor, Origin origin) {
  const GcKernel *kernel = editor->kernel;

  editor->updating = TRUE;
  gtk_combo_box_set_active(GTK_COMBO_BOX(editor->names), name_in_use(editor) + 1);
  gtk_spin_button_set_value(GTK_SPIN_BUTTON(editor->width), kernel->width);
  gtk_spin_button_set_value(GTK_SPIN_BUTTON(editor->height), kernel->height);
  gtk_widget_set_visible(editor->grid, fits_grid(kernel));
  gtk_widget_set_visible(editor->too_large, !fits_grid(kernel));
  if (origin != IN_GRID && fits_grid(kernel))
    gc_number_grid_set(editor->grid, kernel);
  editor->typed = origin == IN_TEXT;
  if (!editor->typed) {
    g_autofree char *text = gc_kernel_to_text(kernel, TRUE);

    gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor->text)), text, -1);
  }
  gc_kernel_picture_set(editor->picture, kernel);
  show_file(editor);
  editor->updating = FALSE;
}

static void show_best_page(const Editor *editor) {
  if (editor->mistake || !fits_grid(editor->kernel))
    gtk_notebook_set_current_page(GTK_NOTEBOOK(editor->notebook), TEXT_PAGE);
}

/* Follows an attempt to set the value at @index, which may have left a mistake. */
static void finish_edit(Editor *editor, int index, Origin origin) {
  if (!editor->mistake) {
    reset_value(editor->step, index == editor->index ? editor->file_index : editor->index);
    gc_kernel_free(editor->kernel);
    editor->kernel = gc_kernel_copy(editor->step->values[index].kernel);
    show_kernel(editor, origin);
  }
  gc_notify(editor->listener);
}

static void begin_edit(Editor *editor) {
  g_clear_error(&editor->mistake);
  gc_step_adopt_scaling(editor->step, editor->kernel, NULL);
}

static void set_weights(Editor *editor, const GcKernel *kernel, Origin origin) {
  if (kernel) {
    g_autofree char *text = gc_kernel_to_text(kernel, FALSE);

    gc_step_set_text(editor->step, editor->index, text, &editor->mistake);
  }
  finish_edit(editor, editor->index, origin);
}

static void grid_changed(gpointer data) {
  Editor *editor = data;

  begin_edit(editor);
  set_weights(editor, gc_number_grid_get(editor->grid, &editor->mistake), IN_GRID);
}

static void text_changed(Editor *editor) {
  if (editor->updating)
    return;

  g_autofree char *text = gc_code_view_get_text(editor->text);
  GcPosition where = {0, 0};

  if (!editor->typed)
    begin_edit(editor);
  g_clear_error(&editor->mistake);
  g_autoptr(GcKernel) kernel = gc_kernel_parse(text, &where, &editor->mistake);
  gc_code_view_mark(editor->text, kernel ? NULL : &where);
  if (kernel)
    gc_step_set_text(editor->step, editor->index, text, &editor->mistake);
  finish_edit(editor, editor->index, IN_TEXT);
}

/* Grows or crops the kernel about its origin. */
static void size_changed(Editor *editor) {
  if (editor->updating)
    return;

  const GcKernel *old = editor->kernel;
  g_autoptr(GcKernel) kernel =
      gc_kernel_new(gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(editor->width)),
                    gtk_spin_button_get_value_as_int(GTK_SPIN_BUTTON(editor->height)));

  for (int y = 0; y < old->height; y++)
    for (int x = 0; x < old->width; x++) {
      int to_x = x - old->origin_x + kernel->origin_x, to_y = y - old->origin_y + kernel->origin_y;

      if (to_x >= 0 && to_x < kernel->width && to_y >= 0 && to_y < kernel->height)
        kernel->weights[to_y * kernel->width + to_x] = old->weights[y * old->width + x];
    }
  begin_edit(editor);
  set_weights(editor, kernel, ELSEWHERE);
}

static void name_chosen(Editor *editor) {
  int chosen = gtk_combo_box_get_active(GTK_COMBO_BOX(editor->names)) - 1;

  if (editor->updating || chosen < 0)
    return;
  g_clear_error(&editor->mistake);
  gc_step_set_text(editor->step, editor->index, gc_named_kernels[chosen].name, &editor->mistake);
  finish_edit(editor, editor->index, ELSEWHERE);
  show_best_page(editor);
}

static void paste(Editor *editor) {
  g_autofree char *text = gtk_clipboard_wait_for_text(gtk_clipboard_get(GDK_SELECTION_CLIPBOARD));

  if (!text) {
    gc_ui_show_error(editor->body, _("Nothing to paste"), _("The clipboard holds no text."));
    return;
  }
  editor->updating = TRUE;
  gtk_text_buffer_set_text(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor->text)), text, -1);
  editor->updating = FALSE;
  editor->typed = TRUE;
  text_changed(editor);
  show_best_page(editor);
}

static void open_file(Editor *editor) {
  g_autofree char *path = gc_file_choose(editor->body, _("Open Kernel"), file_in_use(editor));
  g_autoptr(GError) error = NULL;

  if (!path)
    return;
  if (!gc_step_set_text(editor->step, editor->file_index, path, &error)) {
    gc_ui_show_error(editor->body, _("The kernel was not opened"), error->message);
    return;
  }
  g_clear_error(&editor->mistake);
  finish_edit(editor, editor->file_index, ELSEWHERE);
  show_best_page(editor);
}

static void save_file(const Editor *editor) {
  if (editor->mistake)
    gc_ui_show_error(editor->body, _("The kernel was not saved"), editor->mistake->message);
  else
    gc_kernel_file_save(editor->body, editor->kernel);
}

static void toggled(GtkToggleButton *toggle, Editor *editor) {
  gboolean on = gtk_toggle_button_get_active(toggle);

  gtk_widget_set_visible(editor->body, on);
  if (on) {
    begin_edit(editor);
    set_weights(editor, editor->kernel, ELSEWHERE);
    return;
  }
  g_clear_error(&editor->mistake);
  reset_value(editor->step, editor->index);
  reset_value(editor->step, editor->file_index);
  gc_notify(editor->listener);
}

static GtkWidget *toolbar_new(Editor *editor) {
  GtkWidget *bar = gc_hbox_new(4);

  editor->names = gc_box_fill(bar, gtk_combo_box_text_new());
  gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(editor->names), _("Custom"));
  for (const GcNamedKernel *named = gc_named_kernels; named->name; named++)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(editor->names), _(named->label));
  gtk_widget_set_tooltip_text(editor->names, _("Start from a well-known kernel"));
  g_signal_connect_swapped(editor->names, "changed", G_CALLBACK(name_chosen), editor);
  gc_box_add(bar, gc_text_button_new(_("Past_e"),
                                     _("Take a kernel from the clipboard: plain rows, spreadsheet "
                                       "cells, or NumPy, MATLAB or ImageMagick text"),
                                     G_CALLBACK(paste), editor));
  if (editor->file_index >= 0)
    gc_box_add(bar, gc_text_button_new(_("Ope_n…"), _("Read the kernel from a file"),
                                       G_CALLBACK(open_file), editor));
  gc_box_add(bar, gc_text_button_new(_("Sa_ve…"), _("Write the weights to a text file"),
                                     G_CALLBACK(save_file), editor));
  return bar;
}

static GtkWidget *side_spin_new(Editor *editor, const char *tooltip) {
  GtkWidget *spin = gimp_spin_button_new_with_range(1, GC_KERNEL_MAX_SIDE, 1);

  gtk_widget_set_tooltip_text(spin, tooltip);
  g_signal_connect_swapped(spin, "value-changed", G_CALLBACK(size_changed), editor);
  return spin;
}

static GtkWidget *grid_page_new(Editor *editor) {
  GtkWidget *page = gc_pad(gc_vbox_new(6), 6);
  GtkWidget *size = gc_box_add(page, gc_hbox_new(6));
  GtkWidget *centre = gc_vbox_new(0);

  gc_box_add(size, gtk_label_new(_("Size:")));
  editor->width = gc_box_add(size, side_spin_new(editor, _("Columns")));
  gc_box_add(size, gtk_label_new("×"));
  editor->height = gc_box_add(size, side_spin_new(editor, _("Rows")));
  gc_box_fill(page, gc_centred_new(centre));
  editor->grid =
      gc_box_add(centre, gc_number_grid_new(NULL, NULL, (GcListener){grid_changed, editor}));
  editor->too_large =
      gc_box_add(centre, gtk_label_new(_("Too large for a grid.\nEdit it as text.")));
  return page;
}

static GtkWidget *body_new(Editor *editor) {
  GtkWidget *body = gc_vbox_new(6);

  gc_box_add(body, toolbar_new(editor));
  GtkWidget *views = gc_box_fill(body, gc_hbox_new(12));
  editor->notebook = gc_box_fill(views, gtk_notebook_new());
  editor->text = gc_code_view_new();
  g_signal_connect_swapped(gtk_text_view_get_buffer(GTK_TEXT_VIEW(editor->text)), "changed",
                           G_CALLBACK(text_changed), editor);
  gtk_notebook_append_page(GTK_NOTEBOOK(editor->notebook), grid_page_new(editor),
                           gtk_label_new_with_mnemonic(_("_Grid")));
  gtk_notebook_append_page(GTK_NOTEBOOK(editor->notebook),
                           gc_scroller_new(editor->text, PAGE_HEIGHT),
                           gtk_label_new_with_mnemonic(_("Te_xt")));
  editor->picture = gc_box_add(views, gc_kernel_picture_new());
  editor->file = gc_box_add(
      body, g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL));
  /* A later gtk_widget_show_all() must not show what the editor hides. */
  gtk_widget_show_all(body);
  gtk_widget_set_no_show_all(body, TRUE);
  return body;
}

static int find_file_param(const GcFilter *filter) {
  for (int i = 0; i < filter->n_params; i++)
    if (filter->params[i].type == GC_PARAM_FILE)
      return i;
  return -1;
}

static gboolean works_without_kernel(const GcFilter *filter, int index) {
  g_autoptr(GcStep) bare = gc_step_new(filter);

  return !bare->values[index].set && gc_step_check(bare, NULL);
}

static GtkWidget *heading_new(Editor *editor, gboolean optional) {
  const GcParam *param = &editor->step->filter->params[editor->index];
  GtkWidget *label = gtk_label_new_with_mnemonic(_(param->label));
  GtkWidget *heading = label;

  gimp_label_set_attributes(GTK_LABEL(label), PANGO_ATTR_WEIGHT, PANGO_WEIGHT_BOLD, -1);
  if (optional) {
    heading = g_object_new(GTK_TYPE_CHECK_BUTTON, "child", label, "active",
                           value_in_use(editor)->set, NULL);
    g_signal_connect(heading, "toggled", G_CALLBACK(toggled), editor);
  } else {
    gtk_label_set_mnemonic_widget(GTK_LABEL(label), editor->names);
  }
  gtk_widget_set_tooltip_text(heading, _(param->help));
  return heading;
}

GtkWidget *gc_kernel_editor_new(GcStep *step, int index, GcListener listener) {
  Editor *editor = g_new0(Editor, 1);
  gboolean optional = works_without_kernel(step->filter, index);

  *editor = (Editor){.step = step,
                     .index = index,
                     .file_index = find_file_param(step->filter),
                     .listener = listener};
  if (!optional && !value_in_use(editor)->set)
    gc_step_set_text(step, index, FIRST_KERNEL, NULL);

  const GcValue *value = value_in_use(editor);
  editor->kernel =
      value->set ? gc_kernel_copy(value->kernel) : gc_kernel_parse(FIRST_KERNEL, NULL, NULL);
  editor->body = body_new(editor);
  gtk_widget_set_visible(editor->body, value->set);
  show_kernel(editor, ELSEWHERE);
  show_best_page(editor);

  GtkWidget *frame = gimp_frame_new(NULL);
  gtk_frame_set_label_widget(GTK_FRAME(frame), heading_new(editor, optional));
  gtk_container_add(GTK_CONTAINER(frame), editor->body);
  g_object_set_data_full(G_OBJECT(frame), STATE, editor, editor_free);
  return frame;
}

gboolean gc_kernel_editor_check(GtkWidget *widget, GError **error) {
  const Editor *editor = g_object_get_data(G_OBJECT(widget), STATE);

  if (editor->mistake)
    g_propagate_error(error, g_error_copy(editor->mistake));
  return !editor->mistake;
}
