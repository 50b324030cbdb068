#include "plugin/common/drawable.h"

#include "engine/base/error.h"
#include "engine/base/pixel.h"
#include "icc/profiles.h"
#include "plugin/common/item.h"
#include "plugin/gimp2/pipe.h"
#include "plugin/gimp2/tiles.h"

#include <glib/gi18n-lib.h>

struct GcDrawable {
  GcSource source;
  GcSink sink;
  gint32 id;
  GcTiles *tiles;
  GBytes *inexact_profile;

  GcTiles *mask_tiles; /* the selection, which lies in the image's coordinates */
  GcType mask_type;
  int offset_x, offset_y;
};

/* GIMP names the format as babl does: "R'G'B'A u8", "Y float". gimp_drawable_get_format() would
 * start babl just to look that name up, which takes longer than the rest of a small call. */
static gboolean read_format(gint32 id, GcFormat *format) {
  static const char *const types[GC_N_TYPES] = {"u8", "u16", "u32", "half", "float", "double"};
  int n = 0;
  GimpParam *reply =
      gimp_run_procedure("gimp-drawable-get-format", &n, GIMP_PDB_DRAWABLE, id, GIMP_PDB_END);
  const char *name = reply[0].data.d_status == GIMP_PDB_SUCCESS ? reply[1].data.d_string : NULL;
  const char *space = name ? strrchr(name, ' ') : NULL;
  gboolean known = FALSE;

  for (int type = 0; space && type < GC_N_TYPES; type++) {
    if (g_str_equal(space + 1, types[type])) {
      bool alpha = space[-1] == 'A';

      *format = (GcFormat){type, (name[0] == 'Y' ? 1 : 3) + alpha, alpha, name[1] != '\'',
                           .space = GC_SRGB};
      known = TRUE;
    }
  }
  gimp_destroy_params(reply, n);
  return known;
}

/* The callbacks cannot fail: libgimp ends the process if GIMP refuses a tile. */
static gboolean read_pixels(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            G_GNUC_UNUSED GError **error) {
  gc_tiles_read(((GcDrawable *)source)->tiles, rect, pixels, pitch);
  return TRUE;
}

static gboolean read_split(GcSource *source, GcRect rect, void *pixels, size_t pitch, int split_y,
                           void *rest, G_GNUC_UNUSED GError **error) {
  gc_tiles_read_split(((GcDrawable *)source)->tiles, rect, pixels, pitch, split_y, rest);
  return TRUE;
}

static void hold(GcSource *source, int y, size_t bytes) {
  gc_tiles_hold(((GcDrawable *)source)->tiles, y, bytes);
}

static gboolean prefetch(GcSource *source, GcRect rect) {
  return gc_tiles_prefetch(((GcDrawable *)source)->tiles, rect);
}

static gboolean read_mask(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          G_GNUC_UNUSED GError **error) {
  GcDrawable *self = (GcDrawable *)source;
  GcRect part = gc_rect_intersect(rect, source->selection);
  size_t stored_pitch = (size_t)part.w * (size_t)gc_type_bytes(self->mask_type);
  g_autofree char *stored = g_malloc_n((gsize)part.h, stored_pitch);

  if (part.w > 0)
    gc_tiles_read(self->mask_tiles,
                  (GcRect){part.x + self->offset_x, part.y + self->offset_y, part.w, part.h},
                  stored, stored_pitch);
  for (int y = 0; y < rect.h; y++)
    memset((char *)pixels + (size_t)y * pitch, 0, (size_t)rect.w * sizeof(float));
  for (int y = 0; y < part.h; y++) {
    float *row =
        (float *)((char *)pixels + (size_t)(part.y - rect.y + y) * pitch) + part.x - rect.x;

    for (size_t x = 0; x < (size_t)part.w; x++)
      row[x] = gc_load_sample(self->mask_type, stored + (size_t)y * stored_pitch, x);
  }
  return TRUE;
}

static gboolean write_pixels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             G_GNUC_UNUSED GError **error) {
  GcDrawable *self = (GcDrawable *)((char *)sink - G_STRUCT_OFFSET(GcDrawable, sink));

  gc_tiles_write(self->tiles, rect, pixels, pitch);
  return TRUE;
}

static void open_selection(GcDrawable *self) {
  gint32 image = gimp_item_get_image(self->id), selection = gimp_image_get_selection(image);
  GcRect *bounds = &self->source.selection;
  GcFormat format;

  if (!gimp_drawable_mask_intersect(self->id, &bounds->x, &bounds->y, &bounds->w, &bounds->h))
    *bounds = (GcRect){0, 0, 0, 0};
  if (selection == self->id || gimp_selection_is_empty(image) || !read_format(selection, &format))
    return;
  gimp_drawable_offsets(self->id, &self->offset_x, &self->offset_y);
  self->mask_tiles = gc_tiles_new(selection);
  self->mask_type = format.type;
  self->source.read_mask = read_mask;
}

GcDrawable *gc_drawable_open(gint32 id, gboolean for_writing, GError **error) {
  GcFormat format;

  /* Without this GIMP sends every layer as 8 bits. */
  gimp_plugin_enable_precision();
  if (!gc_item_check_usable(id, for_writing, error))
    return NULL;
  if (!read_format(id, &format) || gimp_tile_width() != GC_TILE || gimp_tile_height() != GC_TILE) {
    gc_fail(error, GC_ERROR_FAILED, _("This version of GIMP stores pixels in an unknown way."));
    return NULL;
  }
  GcDrawable *self = g_new(GcDrawable, 1);
  *self = (GcDrawable){.source = {format, gimp_drawable_width(id), gimp_drawable_height(id),
                                  .read = read_pixels, .read_split = read_split, .hold = hold,
                                  .prefetch = prefetch},
                       .sink = {write_pixels},
                       .id = id,
                       .tiles = gc_tiles_new(id)};
  self->inexact_profile = gc_item_profile(id);
  if (gc_profile_describe(self->inexact_profile, &self->source.format))
    g_clear_pointer(&self->inexact_profile, g_bytes_unref);
  open_selection(self);
  gc_source_changed(&self->source);
  return self;
}

void gc_drawable_close(GcDrawable *drawable) {
  if (!drawable)
    return;
  g_clear_pointer(&drawable->tiles, gc_tiles_free);
  g_clear_pointer(&drawable->mask_tiles, gc_tiles_free);
  g_bytes_unref(drawable->inexact_profile);
  g_free(drawable);
}

gboolean gc_drawable_exists(const GcDrawable *drawable) {
  const GcSource *source = &drawable->source;
  GcFormat format;

  return gc_item_is_in_image(drawable->id) && gimp_drawable_width(drawable->id) == source->width &&
         gimp_drawable_height(drawable->id) == source->height &&
         read_format(drawable->id, &format) && format.type == source->format.type &&
         format.channels == source->format.channels && format.linear == source->format.linear;
}

GcSource *gc_drawable_source(GcDrawable *drawable) {
  return &drawable->source;
}

GcSink *gc_drawable_sink(GcDrawable *drawable) {
  return &drawable->sink;
}

gboolean gc_drawable_merge(GcDrawable *drawable, GError **error) {
  return gc_item_merge_shadow(drawable->id, gc_drawable_exists(drawable),
                              drawable->source.selection, error);
}

void gc_drawables_init_for_batch(void) {
  gimp_plugin_enable_precision();
  /* The other GIMPs need the cores, and spinning on one that has stalled would pass for work. */
  gc_pipe_never_spin();
}

GBytes *gc_drawable_inexact_profile(const GcDrawable *drawable) {
  return drawable->inexact_profile;
}
