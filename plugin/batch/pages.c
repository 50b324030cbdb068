#include "plugin/batch/pages.h"

#include "batch/plan/files.h"
#include "batch/server/spool.h"
#include "engine/base/error.h"
#include "plugin/batch/tags.h"
#include "plugin/common/drawable.h"
#include "plugin/common/item.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

#define COMMENT "gimp-comment"

enum { BAND_ROWS = 256 };

static const GimpPrecision linear_precisions[GC_N_TYPES] = {
    [GC_U8] = GIMP_PRECISION_U8_LINEAR,       [GC_U16] = GIMP_PRECISION_U16_LINEAR,
    [GC_U32] = GIMP_PRECISION_U32_LINEAR,     [GC_HALF] = GIMP_PRECISION_HALF_LINEAR,
    [GC_FLOAT] = GIMP_PRECISION_FLOAT_LINEAR, [GC_DOUBLE] = GIMP_PRECISION_DOUBLE_LINEAR};

static void put_header(FILE *file, const GcPicture *picture, const GcSource *source,
                       gboolean first) {
  g_autoptr(GBytes) profile = gc_image_profile(picture->image);
  GimpParasite *comment = first ? gimp_image_get_parasite(picture->image, COMMENT) : NULL;
  GcSpoolHeader header = {.format = source->format,
                          .width = source->width,
                          .height = source->height,
                          .profile_size = profile ? (guint32)g_bytes_get_size(profile) : 0,
                          .comment_size = comment ? comment->size : 0};

  gimp_image_get_resolution(picture->image, &header.per_inch[0], &header.per_inch[1]);
  fwrite(&header, sizeof header, 1, file);
  if (profile)
    fwrite(g_bytes_get_data(profile, NULL), 1, header.profile_size, file);
  if (comment)
    fwrite(comment->data, 1, header.comment_size, file);
  gimp_parasite_free(comment);
}

static gboolean put_layer(FILE *file, const GcPicture *picture, GcObject layer, gboolean first,
                          GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, FALSE, error);

  if (!drawable)
    return FALSE;

  GcSource *source = gc_drawable_source(drawable);
  const size_t pitch = gc_pixel_bytes(&source->format) * (size_t)source->width;
  g_autofree guint8 *band = g_malloc_n(BAND_ROWS, pitch);

  put_header(file, picture, source, first);
  for (int y = 0; y < source->height; y += BAND_ROWS) {
    const GcRect rect = {0, y, source->width, MIN(BAND_ROWS, source->height - y)};

    source->read(source, rect, band, pitch, NULL);
    fwrite(band, pitch, (size_t)rect.h, file);
  }
  return TRUE;
}

static void put_one_pixel(FILE *file, const GcPicture *picture) {
  const GimpPrecision precision = gimp_image_get_precision(picture->image);
  GcSource pixel = {
      .format = {.channels = gimp_image_get_base_type(picture->image) == GIMP_GRAY ? 1 : 3,
                 .linear = gc_precision_is_linear(precision)},
      .width = 1,
      .height = 1};

  while (pixel.format.type < GC_DOUBLE && linear_precisions[pixel.format.type + 1] <= precision)
    pixel.format.type++;
  put_header(file, picture, &pixel, TRUE);
  fwrite((const double[3]){0}, gc_pixel_bytes(&pixel.format), 1, file);
}

gboolean gc_picture_to_spool(const GcPicture *picture, gboolean with_pixels, const char *path,
                             GError **error) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  g_autofree char *carrier = gc_spool_carrier(path);
  FILE *file = fopen(path, "wbe");
  gboolean read = TRUE;

  if (!file)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  if (!with_pixels)
    put_one_pixel(file, picture);
  for (guint i = layers->len; with_pixels && read && i-- > 0;)
    read =
        put_layer(file, picture, g_array_index(layers, GcObject, i), i + 1 == layers->len, error);

  const gboolean failed = ferror(file);

  if ((fclose(file) != 0 || failed) && read)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  return read && gc_tags_write_carrier(picture->tags, picture->image, carrier, error);
}

static GArray *list_pages(const char *path, GMappedFile **file, GError **error) {
  *file = g_mapped_file_new(path, FALSE, error);

  GArray *pages = *file ? gc_spool_list((const guint8 *)g_mapped_file_get_contents(*file),
                                        g_mapped_file_get_length(*file))
                        : NULL;

  if (*file && !pages)
    gc_fail(error, GC_ERROR_FAILED, _("The file is cut short"));
  return pages;
}

static void take_metadata(GcPicture *picture, const GcSpoolPage *page, const char *path) {
  g_autofree char *carrier = gc_spool_carrier(path),
                  *comment = g_strndup((const char *)page->comment, page->header.comment_size);

  g_clear_object(&picture->tags);
  picture->tags = gc_tags_read(carrier);
  gimp_image_detach_parasite(picture->image, COMMENT);
  if (*comment) {
    GimpParasite *parasite =
        gimp_parasite_new(COMMENT, GIMP_PARASITE_PERSISTENT, (guint32)strlen(comment) + 1, comment);

    gimp_image_attach_parasite(picture->image, parasite);
    gimp_parasite_free(parasite);
  }
}

gboolean gc_picture_take_metadata(GcPicture *picture, const char *path, GError **error) {
  g_autoptr(GMappedFile) file = NULL;
  g_autoptr(GArray) pages = list_pages(path, &file, error);

  if (pages)
    take_metadata(picture, &g_array_index(pages, GcSpoolPage, 0), path);
  return pages != NULL;
}

static GcObject make_image(const GcSpoolPage *page) {
  const GcSpoolHeader *header = &page->header;
  GcObject image = gimp_image_new_with_precision(
      header->width, header->height, gc_is_grey(&header->format) ? GIMP_GRAY : GIMP_RGB,
      linear_precisions[header->format.type] + (header->format.linear ? 0 : GC_TO_NON_LINEAR));
  g_autoptr(GObject) profile = header->profile_size
                                   ? (GObject *)gimp_color_profile_new_from_icc_profile(
                                         page->profile, header->profile_size, NULL)
                                   : NULL;

  if (image == GC_NO_OBJECT)
    return image;
  gimp_image_undo_disable(image);
  if (profile)
    gimp_image_set_color_profile(image, GIMP_COLOR_PROFILE(profile));
  if (header->per_inch[0] > 0)
    gimp_image_set_resolution(image, header->per_inch[0], header->per_inch[1]);
  return image;
}

static gboolean add_layer(GcObject image, const GcSpoolPage *page, GError **error) {
  const GcSpoolHeader *header = &page->header;
  const GcFormat *format = &header->format;
  GcObject layer =
      gimp_layer_new(image, "Background", header->width, header->height,
                     (gc_is_grey(format) ? GIMP_GRAY_IMAGE : GIMP_RGB_IMAGE) + format->alpha, 100,
                     GIMP_LAYER_MODE_NORMAL);

  if (layer == GC_NO_OBJECT || !gimp_image_insert_layer(image, layer, GC_NO_OBJECT, 0))
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));

  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, TRUE, error);

  if (!drawable)
    return FALSE;

  const GcFormat *made = &gc_drawable_source(drawable)->format;
  GcSink *sink = gc_drawable_sink(drawable);

  if (made->type != format->type || made->channels != format->channels)
    return gc_fail(
        error, GC_ERROR_FAILED,
        _("Its pages differ in depth or colour, which GIMP cannot hold. Use --format tif."));
  sink->write(sink, (GcRect){0, 0, header->width, header->height}, page->pixels,
              gc_pixel_bytes(format) * (size_t)header->width, NULL);
  return gc_drawable_merge(drawable, error);
}

gboolean gc_picture_from_spool(GcPicture *picture, const char *path, GError **error) {
  g_autoptr(GMappedFile) file = NULL;
  g_autoptr(GArray) pages = list_pages(path, &file, error);

  if (!pages)
    return FALSE;
  picture->image = make_image(&g_array_index(pages, GcSpoolPage, 0));
  if (picture->image == GC_NO_OBJECT)
    return gc_fail_in_pdb(error, _("GIMP cannot convert it"));
  for (guint i = 0; i < pages->len; i++)
    if (!add_layer(picture->image, &g_array_index(pages, GcSpoolPage, i), error))
      return FALSE;
  gimp_image_resize_to_layers(picture->image);
  take_metadata(picture, &g_array_index(pages, GcSpoolPage, 0), path);
  return TRUE;
}
