/* GeoTIFF's tags, which tie a page's pixels to a map. */
#include "batch/codecs/tiff/tiff.h"

#include <glib/gi18n-lib.h>

enum { RASTER_TYPE_KEY = 1025, PIXEL_IS_POINT = 2, TIE_POINT = 6, MATRIX_SIDE = 4 };

/* Empty unless the page has that tag, with doubles. */
static GArray *get_doubles(const GcPage *page, guint16 id) {
  const GcBlock *block = gc_page_find(page, id);
  GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
  gsize size = 0;
  const guint8 *data =
      block && block->type == TIFF_DOUBLE ? g_bytes_get_data(block->data, &size) : NULL;

  for (gsize at = 0; at + sizeof(double) <= size; at += sizeof(double))
    g_array_append_vals(numbers,
                        &(guint64){gc_unpack(data + at, sizeof(double), block->big_endian)}, 1);
  return numbers;
}

static void set_doubles(const GcPage *page, guint16 id, const GArray *numbers) {
  GcBlock *block = gc_page_find(page, id);

  if (numbers->len == 0)
    return;

  guint8 *data = g_malloc_n(numbers->len, sizeof(double));

  for (gsize i = 0; i < numbers->len; i++) {
    guint64 bits = 0;

    memcpy(&bits, &g_array_index(numbers, double, i), sizeof bits);
    gc_pack(data + i * sizeof bits, sizeof bits, block->big_endian, bits);
  }
  gc_block_replace(block, g_bytes_new_take(data, numbers->len * sizeof(double)));
}

/* Where the raster's coordinate 0 lies in the first pixel: at its corner, or at its centre. */
static double find_raster_origin(const GcPage *page) {
  enum { KEY_BYTES = 8 };
  const GcBlock *keys = gc_page_find(page, GC_TAG_GEO_KEYS);
  gsize size = 0;
  const guint8 *data = keys ? g_bytes_get_data(keys->data, &size) : NULL;

  for (gsize at = KEY_BYTES; at + KEY_BYTES <= size; at += KEY_BYTES)
    if (gc_unpack(data + at, 2, keys->big_endian) == RASTER_TYPE_KEY)
      return gc_unpack(data + at + 6, 2, keys->big_endian) == PIXEL_IS_POINT ? 0.5 : 0;
  return 0;
}

static void remove_ties(GcPage *page, const GcEdit *edit) {
  for (const guint16 *id =
           (const guint16[]){GC_TAG_GEO_SCALE, GC_TAG_GEO_TIES, GC_TAG_GEO_MATRIX, 0};
       *id; id++)
    if (gc_page_find(page, *id)) {
      gc_edit_note_stale(edit, _("map coordinates"));
      g_ptr_array_remove(page->blocks, gc_page_find(page, *id));
    }
}

/* GDAL's statistics are the old pixels', and its scale and offset hold for their integers. */
static void follow_gdal_items(const GcPage *page, const GcEdit *edit) {
  GcBlock *block = gc_page_find(page, GC_TAG_GDAL_METADATA);
  const gboolean rescales = edit->depth && edit->depth != GC_DEPTH_FLOAT;

  if (!block || !(edit->recipe || rescales))
    return;

  g_autofree char *text = gc_bytes_to_text(block->data);
  g_autoptr(GRegex) stale =
      g_regex_new(rescales ? "\\s*<Item name=.(STATISTICS_|SCALE\\b|OFFSET\\b)[^<]*</Item>"
                           : "\\s*<Item name=.STATISTICS_[^<]*</Item>",
                  G_REGEX_RAW, 0, NULL);
  char *kept = g_regex_replace_literal(stale, text, -1, 0, "", 0, NULL);

  if (kept)
    gc_block_replace(block, g_bytes_new_take(kept, strlen(kept) + 1));
}

void gc_geotiff_follow(GcPage *page, const GcEdit *edit) {
  const GcGeometry *geometry = edit->geometry;

  follow_gdal_items(page, edit);
  if (geometry->orientation != GC_UPRIGHT)
    remove_ties(page, edit);
  if (!gc_geometry_moves(geometry))
    return;

  g_autoptr(GArray) scale = get_doubles(page, GC_TAG_GEO_SCALE),
                    ties = get_doubles(page, GC_TAG_GEO_TIES),
                    matrix = get_doubles(page, GC_TAG_GEO_MATRIX);
  const double origin = find_raster_origin(page);

  /* An old raster coordinate is the new one times `step`, plus `shift`. */
  for (guint axis = 0; axis < 2; axis++) {
    const double step = 1 / gc_geometry_scale(geometry, (int)axis);
    const double shift = geometry->windows[axis].start + origin * (step - 1);

    for (guint at = 0; at + TIE_POINT <= ties->len; at += TIE_POINT)
      g_array_index(ties, double, at + axis) =
          (g_array_index(ties, double, at + axis) - shift) / step;
    if (scale->len >= 2)
      g_array_index(scale, double, axis) *= step;
    /* Many readers take a lone tie point to be the corner's. The map's y runs up. */
    if (scale->len >= 2 && ties->len == TIE_POINT) {
      g_array_index(ties, double, 3 + axis) +=
          (axis ? 1 : -1) * g_array_index(ties, double, axis) * g_array_index(scale, double, axis);
      g_array_index(ties, double, axis) = 0;
    }
    for (guint row = 0; row + MATRIX_SIDE <= matrix->len; row += MATRIX_SIDE) {
      g_array_index(matrix, double, row + 3) += g_array_index(matrix, double, row + axis) * shift;
      g_array_index(matrix, double, row + axis) *= step;
    }
  }
  set_doubles(page, GC_TAG_GEO_SCALE, scale);
  set_doubles(page, GC_TAG_GEO_TIES, ties);
  set_doubles(page, GC_TAG_GEO_MATRIX, matrix);
}
