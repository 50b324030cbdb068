#include "plugin/gimp3/drawable.h"

#include "plugin/common/item.h"
#include "plugin/gegl/formats.h"

struct GcDrawable {
  GcSource source;
  GcSink sink;
  GcObject item;
  const Babl *own_format, *format; /* GIMP's, and the one that the engine gets */
  gboolean follows_curve;
  GBytes *inexact_profile;
  GeglBuffer *pixels, *shadow;

  GeglBuffer *mask; /* the selection, which lies in the image's coordinates */
  int offset_x, offset_y;
};

/* The callbacks cannot fail: libgimp ends the process if GIMP refuses a tile. */
static gboolean read_pixels(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            G_GNUC_UNUSED GError **error) {
  const GcDrawable *self = (const GcDrawable *)source;

  gegl_buffer_get(self->pixels, GEGL_RECTANGLE(rect.x, rect.y, rect.w, rect.h), 1, self->format,
                  pixels, (int)pitch, GEGL_ABYSS_NONE);
  return TRUE;
}

static gboolean read_mask(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          G_GNUC_UNUSED GError **error) {
  const GcDrawable *self = (const GcDrawable *)source;

  gegl_buffer_get(self->mask,
                  GEGL_RECTANGLE(rect.x + self->offset_x, rect.y + self->offset_y, rect.w, rect.h),
                  1, babl_format("Y float"), pixels, (int)pitch, GEGL_ABYSS_NONE);
  return TRUE;
}

static gboolean write_pixels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             G_GNUC_UNUSED GError **error) {
  GcDrawable *self = (GcDrawable *)((char *)sink - G_STRUCT_OFFSET(GcDrawable, sink));

  if (!self->shadow)
    self->shadow = gimp_drawable_get_shadow_buffer(self->item);
  gegl_buffer_set(self->shadow, GEGL_RECTANGLE(rect.x, rect.y, rect.w, rect.h), 0, self->format,
                  pixels, (int)pitch);
  return TRUE;
}

static void open_selection(GcDrawable *self) {
  GcObject image = gimp_item_get_image(self->item), selection = gimp_image_get_selection(image);
  GcRect *bounds = &self->source.selection;

  if (!gimp_drawable_mask_intersect(self->item, &bounds->x, &bounds->y, &bounds->w, &bounds->h))
    *bounds = (GcRect){0, 0, 0, 0};
  if (selection == self->item || gimp_selection_is_empty(image))
    return;
  gimp_drawable_get_offsets(self->item, &self->offset_x, &self->offset_y);
  self->mask = gimp_drawable_get_buffer(selection);
  self->source.read_mask = read_mask;
}

static void choose_format(GcDrawable *self) {
  GcColorSpace space = GC_SRGB;

  self->own_format = gimp_drawable_get_format(self->item);
  self->format = gc_babl_usable_format(self->own_format);
  self->follows_curve = gc_babl_space(self->format, &space);
  /* The histogram counts perceptual values, which babl then converts exactly. */
  if (!self->follows_curve && gc_babl_is_linear(self->format))
    self->format = gc_babl_float_format(self->format, FALSE);
  if (!self->follows_curve)
    self->inexact_profile = gc_item_profile(self->item);
  self->source.format = gc_babl_describe(self->format, &space);
}

GcDrawable *gc_drawable_open(GcObject item, gboolean for_writing, GError **error) {
  if (!gc_item_check_usable(item, for_writing, error))
    return NULL;

  GcDrawable *self = g_new(GcDrawable, 1);

  gegl_init(NULL, NULL);
  *self = (GcDrawable){.source = {.width = gimp_drawable_get_width(item),
                                  .height = gimp_drawable_get_height(item),
                                  .read = read_pixels},
                       .sink = {write_pixels},
                       .item = item,
                       .pixels = gimp_drawable_get_buffer(item)};
  choose_format(self);
  open_selection(self);
  gc_source_changed(&self->source);
  return self;
}

void gc_drawable_close(GcDrawable *drawable) {
  if (!drawable)
    return;
  g_clear_object(&drawable->pixels);
  g_clear_object(&drawable->shadow);
  g_clear_object(&drawable->mask);
  g_bytes_unref(drawable->inexact_profile);
  g_free(drawable);
}

gboolean gc_drawable_exists(const GcDrawable *drawable) {
  return gc_item_is_in_image(drawable->item) &&
         gimp_drawable_get_width(drawable->item) == drawable->source.width &&
         gimp_drawable_get_height(drawable->item) == drawable->source.height &&
         gimp_drawable_get_format(drawable->item) == drawable->own_format;
}

gboolean gc_drawable_follows_curve(const GcDrawable *drawable) {
  return drawable->follows_curve;
}

GcSource *gc_drawable_source(GcDrawable *drawable) {
  return &drawable->source;
}

GcSink *gc_drawable_sink(GcDrawable *drawable) {
  return &drawable->sink;
}

gboolean gc_drawable_merge(GcDrawable *drawable, GError **error) {
  gboolean exists = gc_drawable_exists(drawable);

  if (exists && drawable->shadow)
    gegl_buffer_flush(drawable->shadow);
  return gc_item_merge_shadow(drawable->item, exists, drawable->source.selection, error);
}

GBytes *gc_drawable_inexact_profile(const GcDrawable *drawable) {
  return drawable->inexact_profile;
}

void gc_drawables_init_for_batch(void) {
}
