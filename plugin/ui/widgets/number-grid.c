#include "plugin/ui/widgets/number-grid.h"

#include "engine/base/error.h"
#include "engine/engine.h"
#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define STATE "gc-number-grid"
#define INDEX "gc-cell-index"

typedef struct {
  GStrv column_headings, row_headings;
  GcListener listener;
  GcKernel *kernel; /* with NaN for a cell that is not a number */
} Grid;

static void grid_free(gpointer data) {
  Grid *grid = data;

  g_strfreev(grid->column_headings);
  g_strfreev(grid->row_headings);
  gc_kernel_free(grid->kernel);
  g_free(grid);
}

/* A cell holds one number, so a comma in it can only be a decimal mark. */
static double read_cell(const char *typed) {
  g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(typed), ",", '.'));

  if (!*text)
    return 0;
  if (g_ascii_isalpha(*text)) /* a kernel's name */
    return NAN;
  g_autoptr(GcKernel) cell = gc_kernel_parse(text, NULL, NULL);
  return cell && cell->width == 1 && cell->height == 1 ? cell->weights[0] : NAN;
}

static void cell_changed(GtkWidget *entry, Grid *grid) {
  int index = GPOINTER_TO_INT(g_object_get_data(G_OBJECT(entry), INDEX));
  double weight = read_cell(gtk_entry_get_text(GTK_ENTRY(entry)));

  grid->kernel->weights[index] = weight;
  gc_entry_mark_mistake(entry, isnan(weight));
  gc_notify(grid->listener);
}

static GtkWidget *cell_new(Grid *grid, int index) {
  g_autoptr(GString) text = g_string_new(NULL);

  gc_text_append_number(text, grid->kernel->weights[index]);
  GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", text->str, "xalign", 0.5, "width-chars",
                                  grid->kernel->width > 5 ? 4 : 6, NULL);
  g_object_set_data(G_OBJECT(entry), INDEX, GINT_TO_POINTER(index));
  g_signal_connect(entry, "changed", G_CALLBACK(cell_changed), grid);
  return entry;
}

GtkWidget *gc_number_grid_new(const char *const *column_headings, const char *const *row_headings,
                              GcListener listener) {
  GtkWidget *table = gc_table_new(2, 2);
  Grid *grid = g_new0(Grid, 1);

  grid->column_headings = g_strdupv((GStrv)column_headings);
  grid->row_headings = g_strdupv((GStrv)row_headings);
  grid->listener = listener;
  g_object_set_data_full(G_OBJECT(table), STATE, grid, grid_free);
  return table;
}

void gc_number_grid_set(GtkWidget *table, const GcKernel *kernel) {
  Grid *grid = g_object_get_data(G_OBJECT(table), STATE);
  g_autoptr(GList) cells = NULL;

  g_list_free_full(gtk_container_get_children(GTK_CONTAINER(table)),
                   (GDestroyNotify)gtk_widget_destroy);
  gc_kernel_free(grid->kernel);
  grid->kernel = gc_kernel_copy(kernel);
  for (int x = 0; grid->column_headings && x < kernel->width; x++)
    gc_table_attach(table, gtk_label_new(grid->column_headings[x]), x + 1, 0, 1, GC_GROW_NONE);
  for (int y = 0; y < kernel->height; y++) {
    if (grid->row_headings)
      gc_table_attach(table,
                      g_object_new(GTK_TYPE_LABEL, "label", grid->row_headings[y], "xalign", 1.0,
                                   "xpad", 4, NULL),
                      0, y + 1, 1, GC_GROW_NONE);
    for (int x = 0; x < kernel->width; x++) {
      GtkWidget *cell = cell_new(grid, y * kernel->width + x);

      gc_table_attach(table, cell, x + 1, y + 1, 1, GC_GROW_NONE);
      cells = g_list_append(cells, cell);
    }
  }
  /* The Tab that confirms a new size may come before the new cells are laid out. */
  gc_table_set_tab_order(table, cells);
  gtk_container_foreach(GTK_CONTAINER(table), (GtkCallback)(GCallback)gtk_widget_show, NULL);
}

const GcKernel *gc_number_grid_get(GtkWidget *table, GError **error) {
  const Grid *grid = g_object_get_data(G_OBJECT(table), STATE);
  const GcKernel *kernel = grid->kernel;

  for (int i = 0; i < kernel->width * kernel->height; i++)
    if (isnan(kernel->weights[i])) {
      gc_fail(error, GC_ERROR_INPUT, _("row %d, column %d: this is not a number"),
              i / kernel->width + 1, i % kernel->width + 1);
      return NULL;
    }
  return kernel;
}
