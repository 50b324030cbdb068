/* LibRaw turns the sensor's counts into linear sRGB under the camera's white balance, and a fixed
 * tone curve then makes that a photograph. The curve clips nothing that the sensor has not. */
#include "batch/codecs/raw/raw.h"

#include "batch/metadata/ifd.h"
#include "engine/base/pixel.h"

#include <glib-object.h>
#include <glib/gi18n-lib.h>
#include <tiffio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(libraw_data_t, libraw_close)

/* A camera puts middle grey at a tenth of the sensor's range, and this curve shows it at a fifth.
 */
#define CONTRAST 1.2
#define GAIN 4.0

static gboolean recognise(const GcDocument *document) {
  g_autoptr(GcIfd) tags = gc_ifd_parse(document->bytes);

  /* Other programs leave a DNG's tags in an ordinary TIFF, which has no subdirectories. */
  return document->named == &gc_file_raw ||
         (gc_ifd_find(tags, TIFFTAG_DNGVERSION) &&
          (gc_ifd_find(tags, TIFFTAG_SUBIFD) ||
           gc_ifd_number(tags, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_CFA));
}

static gboolean starts_beyond(const GcIfd *ifd, gsize size) {
  const GcTag *tiles = gc_ifd_find(ifd, TIFFTAG_TILEOFFSETS);
  const GcTag *starts = tiles ? tiles : gc_ifd_find(ifd, TIFFTAG_STRIPOFFSETS);

  if (gc_ifd_number(ifd, TIFFTAG_SUBFILETYPE, 0) != 0) /* a preview or a mask */
    return FALSE;
  for (guint64 i = 0; starts && i < starts->count; i++)
    if (gc_tag_number(starts, i) >= size)
      return TRUE;
  return FALSE;
}

/* LibRaw leaves a DNG's compressed tile black if it lies beyond the file's end, and says nothing.
 */
static gboolean lacks_pixels(const GcDocument *document) {
  enum { MAX_SUBDIRECTORIES = 64 };
  GcIfdReader reader;

  if (!gc_ifd_reader_init(&reader, document->bytes))
    return FALSE;

  g_autoptr(GcIfd) first = gc_ifd_read(&reader, reader.first);
  const GcTag *others = gc_ifd_find(first, TIFFTAG_SUBIFD);

  /* Other makers' formats put values of their own into these tags. */
  if (!gc_ifd_find(first, TIFFTAG_DNGVERSION))
    return FALSE;
  for (guint64 i = 0; others && i < MIN(others->count, MAX_SUBDIRECTORIES); i++) {
    g_autoptr(GcIfd) other = gc_ifd_read(&reader, gc_tag_number(others, i));

    if (starts_beyond(other, document->size))
      return TRUE;
  }
  return starts_beyond(first, document->size);
}

/* Its further arguments differ between LibRaw's versions. */
static void note_damage(gboolean *is_damaged) {
  *is_damaged = TRUE;
}

/* The pixels stay as the sensor has them, and are turned like any other page's. */
static libraw_data_t *open_raw(const GcDocument *document, int *orientation, GError **error) {
  g_autoptr(libraw_data_t) raw = libraw_init(0);

  raw->params.use_camera_wb = TRUE;

  const int status = libraw_open_buffer(raw, (void *)document->data, document->size);

  if (status != LIBRAW_SUCCESS) {
    gc_fail(error, GC_ERROR_UNAVAILABLE,
            _("It is damaged, or from a camera that LibRaw %s does not know"), libraw_version());
    return NULL;
  }
  *orientation = "12435867"[raw->sizes.flip & 7] - '0';
  raw->params.user_flip = 0;
  raw->params.no_auto_bright = TRUE;
  raw->params.output_bps = 16;
  raw->params.gamm[0] = raw->params.gamm[1] = 1;
  return g_steal_pointer(&raw);
}

static gboolean open_document(GcDocument *document, GError **error) {
  GcPage *page = gc_document_add_page(document);
  g_autoptr(libraw_data_t) raw = open_raw(document, &page->orientation, error);

  if (!raw)
    return FALSE;
  libraw_adjust_sizes_info_only(raw);
  page->width = raw->sizes.iwidth;
  page->height = raw->sizes.iheight;
  page->bits = 16;
  page->model = raw->idata.colors == 1 ? GC_GREY : GC_RGB;
  document->states_srgb = TRUE;
  gc_raw_read_metadata(document, raw, page);
  return TRUE;
}

/* A DNG says how many stops its camera keeps in hand. LibRaw has a large number for none. */
static guint16 *make_curve(const libraw_data_t *raw) {
  const float stops = raw->color.dng_levels.baseline_exposure;
  const double gain = GAIN * exp2(CONTRAST * (fabsf(stops) < 8 ? stops : 0));
  const GcColorSpace srgb = GC_SRGB;
  guint16 *curve = g_new(guint16, G_MAXUINT16 + 1);

  for (int i = 0; i <= G_MAXUINT16; i++) {
    const double light = pow(i / (double)G_MAXUINT16, CONTRAST);

    gc_store_sample(GC_U16, curve, (size_t)i,
                    gc_encode(&srgb, (float)(gain * light / (1 + (gain - 1) * light))));
  }
  return curve;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  int orientation = 0;
  gboolean is_damaged = FALSE;
  g_autoptr(libraw_data_t) raw = open_raw(document, &orientation, error);

  if (!raw)
    return FALSE;
  libraw_set_dataerror_handler(raw, (data_callback)G_CALLBACK(note_damage), &is_damaged);

  int status = libraw_unpack(raw);

  if (is_damaged || lacks_pixels(document) || status == LIBRAW_IO_ERROR)
    return gc_fail_to_decode(error, _("it is damaged or cut short"));
  if (status != LIBRAW_SUCCESS || (status = libraw_dcraw_process(raw)) != LIBRAW_SUCCESS)
    return gc_fail_to_decode(error, libraw_strerror(status));
  if (raw->sizes.width != page->width || raw->sizes.height != page->height)
    return gc_fail_to_decode(error, _("its size is not the one that it states"));

  g_autofree guint16 *curve = make_curve(raw);
  const int colours = gc_page_colours(page);
  guint16 *samples = (guint16 *)page->pixels;

  for (size_t i = 0; i < (size_t)page->width * (size_t)page->height; i++)
    for (int c = 0; c < colours; c++)
      *samples++ = curve[raw->image[i][c]];
  return TRUE;
}

const GcCodec gc_raw_codec = {.recognise = recognise, .open = open_document, .decode = decode};
