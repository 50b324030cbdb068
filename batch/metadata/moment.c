#include "batch/metadata/moment.h"

#include "batch/metadata/ifd.h"
#include "batch/metadata/xmp-edit.h"

#include <tiffio.h>

/* EXIF writes "2026:01:31 14:05:09", and XMP "2026-01-31T14:05:09.25", perhaps without its end. */
static GcMoment parse(const char *text) {
  g_auto(GStrv) parts = g_regex_split_simple(
      "^(\\d{4})[-:](\\d\\d)[-:](\\d\\d)(?:[T ](\\d\\d):(\\d\\d)(?::(\\d\\d(?:\\.\\d+)?))?)?.*",
      text, G_REGEX_RAW, 0);
  double numbers[6] = {0};

  for (guint i = 1; i < MIN(g_strv_length(parts), 7); i++)
    numbers[i - 1] = g_ascii_strtod(parts[i], NULL);

  g_autoptr(GDateTime) valid =
      g_date_time_new_utc((int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3],
                          (int)numbers[4], numbers[5]);

  if (!valid)
    return (GcMoment){0};
  return (GcMoment){(int)(numbers[0] * 10000 + numbers[1] * 100 + numbers[2]),
                    (int)((numbers[3] * 3600 + numbers[4] * 60 + numbers[5]) * 1000)};
}

static GcMoment from_exif(const GcIfd *photo, guint16 id, guint16 fraction_id) {
  const GcTag *whole = gc_ifd_find(photo, id), *fraction = gc_ifd_find(photo, fraction_id);
  g_autofree char *first = whole ? gc_bytes_to_text(whole->value) : g_strdup("");
  g_autofree char *second = fraction ? gc_bytes_to_text(fraction->value) : g_strdup("");
  g_autofree char *text = g_strconcat(first, ".", second, NULL);

  return parse(text);
}

GcMoment gc_page_taken(const GcPage *page) {
  static const char *const properties[][2] = {{GC_XMP_EXIF, "DateTimeOriginal"},
                                              {GC_XMP_PHOTOSHOP, "DateCreated"},
                                              {GC_XMP_BASIC, "CreateDate"}};
  g_autoptr(GcIfd) exif = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));
  const GcIfd *photo = gc_ifd_child(exif, TIFFTAG_EXIFIFD);
  GcMoment taken = from_exif(photo, EXIFTAG_DATETIMEORIGINAL, EXIFTAG_SUBSECTIMEORIGINAL);
  g_autoptr(GcXmp) xmp = taken.day ? NULL : gc_xmp_parse(gc_page_data(page, GC_BLOCK_XMP));

  for (size_t i = 0; i < G_N_ELEMENTS(properties) && xmp && !taken.day; i++) {
    const GcXmpNode *node = gc_xmp_property(xmp, properties[i][0], properties[i][1]);

    taken = parse(node ? node->value : "");
  }
  return taken.day ? taken
                   : from_exif(photo, EXIFTAG_DATETIMEDIGITIZED, EXIFTAG_SUBSECTIMEDIGITIZED);
}
