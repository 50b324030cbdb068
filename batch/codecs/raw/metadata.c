/* What a raw file and its sidecar say of the photograph. What they say of the sensor, and of how
 * another program would develop it, is left out. */
#include "batch/codecs/raw/raw.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/xmp-edit.h"
#include "batch/plan/files.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <tiffio.h>

static void remove_tags(GcIfd *tags, const guint16 *ids) {
  for (; *ids; ids++)
    g_ptr_array_remove(tags, gc_ifd_find(tags, *ids));
}

/* Most raw files are a TIFF, whatever number follows their byte order. */
static GcIfd *read_own_tags(const GcDocument *document, gboolean big_endian) {
  static const guint16 kept[] = {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,
                                 TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT,
                                 TIFFTAG_EXIFIFD,          TIFFTAG_GPSIFD};
  GcIfdReader reader = {.bytes = document->bytes, .big_endian = big_endian};
  GcIfd *tags = gc_ifd_new();

  if (document->size < 8 || !(big_endian || gc_bytes_start_with(document->bytes, "II", 2)))
    return tags;

  g_autoptr(GcIfd) first = gc_ifd_read(&reader, gc_unpack(document->data + 4, 4, big_endian));

  for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
    if (gc_ifd_find(first, kept[i]))
      gc_ifd_set(tags, gc_ifd_find(first, kept[i]));
  return tags;
}

static void add_text(GcIfd *tags, guint16 id, const char *text) {
  if (*text && !gc_ifd_find(tags, id))
    gc_ifd_set_text(tags, id, text);
}

static void add_fraction(GcIfd *tags, guint16 id, double value) {
  const guint64 parts[] = {value < 0.25 ? 1 : (guint64)round(value * 100),
                           value < 0.25 ? (guint64)round(1 / MAX(value, 1e-6)) : 100};

  if (value > 0 && value < 1e6 && !gc_ifd_find(tags, id))
    gc_ifd_set_numbers(tags, id, TIFF_RATIONAL, parts, 2);
}

/* For formats that keep their EXIF elsewhere, such as Canon's CR3 and Fujifilm's RAF. */
static void add_what_libraw_found(GcIfd *tags, GcIfd *photo, const libraw_data_t *raw) {
  enum { LENS_MODEL = 0xa434 };
  const libraw_imgother_t *shot = &raw->other;
  g_autoptr(GDateTime) time =
      shot->timestamp > 0 ? g_date_time_new_from_unix_local(shot->timestamp) : NULL;
  g_autofree char *taken = time ? g_date_time_format(time, "%Y:%m:%d %H:%M:%S") : g_strdup("");

  add_text(tags, TIFFTAG_MAKE, raw->idata.make);
  add_text(tags, TIFFTAG_MODEL, raw->idata.model);
  add_text(tags, TIFFTAG_ARTIST, shot->artist);
  add_text(photo, EXIFTAG_DATETIMEORIGINAL, taken);
  add_text(photo, LENS_MODEL, raw->lens.Lens);
  add_fraction(photo, EXIFTAG_EXPOSURETIME, shot->shutter);
  add_fraction(photo, EXIFTAG_FNUMBER, shot->aperture);
  add_fraction(photo, EXIFTAG_FOCALLENGTH, shot->focal_len);
  if (shot->iso_speed >= 1)
    gc_ifd_set_number(photo, EXIFTAG_ISOSPEEDRATINGS, TIFF_SHORT,
                      (guint64)MIN(shot->iso_speed, G_MAXUINT16));
}

static GBytes *make_exif(const GcDocument *document, const libraw_data_t *raw) {
  const gboolean big_endian = gc_bytes_start_with(document->bytes, "MM", 2);
  g_autoptr(GcIfd) tags = read_own_tags(document, big_endian);

  if (!gc_ifd_child(tags, TIFFTAG_EXIFIFD)) {
    gc_ifd_set_number(tags, TIFFTAG_EXIFIFD, TIFF_LONG, 1);
    add_what_libraw_found(tags, gc_ifd_find(tags, TIFFTAG_EXIFIFD)->child = gc_ifd_new(), raw);
  }

  GcIfd *photo = gc_ifd_child(tags, TIFFTAG_EXIFIFD);

  remove_tags(photo,
              (const guint16[]){GC_TAG_MAKER_NOTE, TIFFTAG_INTEROPERABILITYIFD, EXIFTAG_CFAPATTERN,
                                EXIFTAG_PIXELXDIMENSION, EXIFTAG_PIXELYDIMENSION, 0});
  gc_ifd_set_number(photo, EXIFTAG_COLORSPACE, TIFF_SHORT, GC_EXIF_SRGB);
  return gc_exif_new(tags, big_endian);
}

/* Ratings, labels, keywords, captions, credits, places and rights. */
static gboolean describes_photograph(const GcXmpNode *property) {
  static const char *const schemas[] = {"http://purl.org/dc/elements/1.1/",
                                        GC_XMP_BASIC,
                                        "http://iptc.org/",
                                        GC_XMP_PHOTOSHOP,
                                        "http://ns.adobe.com/lightroom/",
                                        "http://ns.useplus.org/",
                                        "http://www.digikam.org/"};
  static const char *const of_the_file[] = {"format", "SidecarForExtension", "EmbeddedXMPDigest",
                                            "ICCProfile", NULL};

  for (size_t i = 0; i < G_N_ELEMENTS(schemas); i++)
    if (g_str_has_prefix(property->schema, schemas[i]))
      return !g_strv_contains(of_the_file, property->name);
  return g_str_equal(property->schema, GC_XMP_EXIF) && g_str_has_prefix(property->name, "GPS");
}

/* NULL if it has none that can be read. */
static GcXmp *read_sidecar(GcDocument *document) {
  g_autofree char *path = gc_find_sidecar(document->name);
  g_autofree char *text = path ? gc_text_load(path, NULL) : NULL;
  g_autoptr(GBytes) packet = text ? g_bytes_new(text, strlen(text)) : NULL;
  GcXmp *xmp = gc_xmp_parse(packet);

  if (path && !xmp)
    document->warning = g_strdup(_("left out its XMP sidecar, which cannot be read"));
  return xmp;
}

static GcXmp *read_own_xmp(const libraw_data_t *raw) {
  g_autoptr(GBytes) packet =
      raw->idata.xmpdata ? g_bytes_new(raw->idata.xmpdata, raw->idata.xmplen) : NULL;

  return gc_xmp_parse(packet);
}

void gc_raw_read_metadata(GcDocument *document, const libraw_data_t *raw, GcPage *page) {
  g_autoptr(GcXmp) xmp = read_sidecar(document);

  gc_page_add(page, GC_BLOCK_EXIF, NULL, make_exif(document, raw));
  if (!xmp && !(xmp = read_own_xmp(raw)))
    return;
  for (guint i = 0; i < xmp->nodes->len; i++) {
    GcXmpNode *node = xmp->nodes->pdata[i];

    if (!node->parent && !describes_photograph(node))
      gc_xmp_remove(xmp, node);
  }
  gc_page_add(page, GC_BLOCK_XMP, NULL, gc_xmp_serialise(xmp));
}
