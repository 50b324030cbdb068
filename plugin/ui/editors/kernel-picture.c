#include "plugin/ui/editors/kernel-picture.h"

#include "plugin/ui/widgets/widgets.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define STATE "gc-kernel-picture"

enum { SIDE = 112 };

typedef struct {
  GtkWidget *area, *caption;
  cairo_surface_t *map; /* a pixel for each weight */
  int origin_x, origin_y;
} Picture;

static void picture_free(gpointer data) {
  Picture *picture = data;

  cairo_surface_destroy(picture->map);
  g_free(picture);
}

/* From blue at -1 through white to red at 1, which the colour-blind can tell apart too. */
static guint32 heat_colour(double value) {
  static const guint8 cold[] = {0x21, 0x66, 0xac}, hot[] = {0xb2, 0x18, 0x2b};
  const guint8 *end = value < 0 ? cold : hot;
  guint32 rgb = 0;

  for (int c = 0; c < 3; c++)
    rgb = rgb << 8 | (guint32)lround(0xf7 + (end[c] - 0xf7) * fabs(value));
  return rgb;
}

static cairo_surface_t *heat_map(const GcKernel *kernel) {
  cairo_surface_t *map =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, kernel->width, kernel->height);
  guint32 *pixels = (guint32 *)cairo_image_surface_get_data(map);
  int pitch = cairo_image_surface_get_stride(map) / 4, cells = kernel->width * kernel->height;
  double largest = G_MINDOUBLE;

  for (int i = 0; i < cells; i++)
    largest = fmax(largest, fabs(kernel->weights[i]));
  for (int i = 0; i < cells; i++)
    pixels[i / kernel->width * pitch + i % kernel->width] =
        heat_colour(kernel->weights[i] / largest);
  cairo_surface_mark_dirty(map);
  return map;
}

static void draw(G_GNUC_UNUSED GtkWidget *area, cairo_t *cr, gpointer data) {
  const Picture *picture = data;

  if (!picture->map)
    return;

  int width = cairo_image_surface_get_width(picture->map);
  int height = cairo_image_surface_get_height(picture->map);
  double cell = (double)SIDE / MAX(width, height);
  /* A long, thin kernel must not vanish. */
  double cell_x = fmax(cell, 4.0 / width), cell_y = fmax(cell, 4.0 / height);

  cairo_translate(cr, floor((SIDE - width * cell_x) / 2), floor((SIDE - height * cell_y) / 2));
  cairo_save(cr);
  cairo_scale(cr, cell_x, cell_y);
  cairo_set_source_surface(cr, picture->map, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(cr),
                           cell < 1 ? CAIRO_FILTER_GOOD : CAIRO_FILTER_NEAREST);
  cairo_paint(cr);
  cairo_restore(cr);
  cairo_arc(cr, (picture->origin_x + 0.5) * cell_x, (picture->origin_y + 0.5) * cell_y, 2.5, 0,
            2 * G_PI);
  cairo_set_source_rgb(cr, 1, 1, 1);
  cairo_fill_preserve(cr);
  cairo_set_source_rgb(cr, 0, 0, 0);
  cairo_set_line_width(cr, 1);
  cairo_stroke(cr);
}

GtkWidget *gc_kernel_picture_new(void) {
  GtkWidget *box = gc_vbox_new(4);
  Picture *picture = g_new0(Picture, 1);

  picture->area = gc_box_add(box, gtk_drawing_area_new());
  gtk_widget_set_size_request(picture->area, SIDE, SIDE);
  gtk_widget_set_tooltip_text(
      picture->area,
      _("Positive weights are red and negative ones blue. The dot lies on the output pixel."));
  gc_widget_on_draw(picture->area, draw, picture);
  picture->caption = gc_box_add(box, g_object_new(GTK_TYPE_LABEL, "justify", GTK_JUSTIFY_CENTER,
                                                  "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  g_object_set_data_full(G_OBJECT(box), STATE, picture, picture_free);
  return box;
}

void gc_kernel_picture_set(GtkWidget *box, const GcKernel *kernel) {
  Picture *picture = g_object_get_data(G_OBJECT(box), STATE);
  g_autofree char *caption =
      g_strdup_printf(_("%d × %d\nSum: %.6g\nOrigin: %d, %d"), kernel->width, kernel->height,
                      gc_kernel_sum(kernel), kernel->origin_x, kernel->origin_y);

  cairo_surface_destroy(picture->map);
  picture->map = heat_map(kernel);
  picture->origin_x = kernel->origin_x;
  picture->origin_y = kernel->origin_y;
  gtk_label_set_text(GTK_LABEL(picture->caption), caption);
  gtk_widget_queue_draw(picture->area);
}
