#include "batch/metadata/strip-gps.h"

#include "batch/metadata/exif.h"

#include <tiffio.h>

/* The names in EXIF's, IPTC's, Darwin Core's and drones' schemas. DJI writes "Longtitude". */
#define GPS_NAME                                                                                   \
  "(?:GPS\\w*|Geo(?:tag|loc|ref|det|pos|fence|hash)\\w*|LRFTarget\\w*|"                            \
  "\\w*(?:Latitude|Longt?itude|Altitude|Coordinates|Locality|Elevation)\\w*|"                      \
  "(?:Sub|dcterms|Geo)?Location(?:Created|Shown|Name|ID|Remarks)?|Footprint\\w*|City|"             \
  "Municipality|County|State|ProvinceState|StateProvince|Country(?:Code|Name)?|WorldRegion|"       \
  "Coverage|Place(?:Name)?|Landmark|CellID|LAC|Lat|Lon|Lng)"

static gboolean matches(GRegex **compiled, const char *pattern, const char *text, gsize length) {
  if (!*compiled)
    *compiled = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);

  g_autoptr(GError) error = NULL;

  /* A search that breaks off counts as a match, to be safe. */
  return length > 0 &&
         (g_regex_match_full(*compiled, text, (gssize)length, 0, 0, NULL, &error) || error);
}

static gboolean bytes_match(GRegex **compiled, const char *pattern, GBytes *bytes) {
  return matches(compiled, pattern, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

gboolean gc_name_holds_gps(const char *name) {
  static GRegex *regex;

  return matches(&regex, "^" GPS_NAME "$", name, strlen(name));
}

/* ImageMagick copies each tag into a text of PNG's, whose keyword is "exif:" and the tag's name. */
gboolean gc_block_holds_gps(const GcBlock *block) {
  static GRegex *regex;

  return block->kind == GC_BLOCK_GPS ||
         (block->kind == GC_BLOCK_METADATA &&
          bytes_match(&regex,
                      "^(?:[\\w-]+:)*" GPS_NAME "\\x00|^exif:MakerNote|GPS|Latitude|Longt?itude",
                      block->data));
}

/* An element or an attribute of XML. */
static gboolean has_property(GBytes *bytes) {
  static GRegex *regex;

  return bytes_match(&regex,
                     "<[\\w.-]+:" GPS_NAME "[\\s>]|\\s(?!xmlns)[\\w.-]+:" GPS_NAME "\\s*=", bytes);
}

static gboolean has_gps_directory(const GcIfd *ifd) {
  for (guint i = 0; ifd && i < ifd->len; i++) {
    const GcTag *tag = ifd->pdata[i];

    if (tag->id == TIFFTAG_GPSIFD || has_gps_directory(tag->child))
      return TRUE;
  }
  return FALSE;
}

gboolean gc_attachment_may_hold_gps(GBytes *bytes) {
  static GRegex *regex;
  gsize size = 0;
  const char *data = g_bytes_get_data(bytes, &size);

  for (const char *at = data; size > 0 && (at = memmem(at, size - (gsize)(at - data),
                                                       GC_EXIF_PREFIX, sizeof GC_EXIF_PREFIX));
       at++) {
    g_autoptr(GBytes) rest = gc_bytes_from(bytes, (gsize)(at - data) + sizeof GC_EXIF_PREFIX);
    g_autoptr(GcIfd) exif = gc_ifd_parse(rest);

    if (has_gps_directory(exif) || gc_exif_maker_note(exif))
      return TRUE;
  }
  return has_property(bytes) ||
         bytes_match(&regex, "(?-i)8BIM\\x04[\\x04\\x22]|ftyp[a-z]{2}", bytes);
}

gboolean gc_page_holds_gps(const GcPage *page) {
  /* `iptc` matches the headers of IPTC's city (2:90) and district (2:92). */
  static GRegex *iptc;

  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    g_autoptr(GcIfd) exif = gc_ifd_parse(block->kind == GC_BLOCK_EXIF ? block->data : NULL);

    if (block->kind == GC_BLOCK_GPS || has_gps_directory(exif) ||
        (block->kind == GC_BLOCK_XMP && has_property(block->data)) ||
        (block->kind == GC_BLOCK_IPTC &&
         bytes_match(&iptc, "(?-i)\\x1c\\x02[\\x5a\\x5c]\\x00", block->data)))
      return TRUE;
  }
  return FALSE;
}
