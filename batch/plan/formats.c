#include "batch/plan/formats.h"

#include <string.h>

enum {
  GREY = GC_HOLDS_GREY,
  ALPHA = GC_HOLDS_ALPHA,
  DEEP = GC_HOLDS_16_BITS | GC_HOLDS_FLOAT,
  TAGS = GC_HOLDS_PROFILE | GC_HOLDS_METADATA,
  LAYERS = GC_HOLDS_LAYERS | GC_HOLDS_PAGES,
  ALL = GREY | ALPHA | DEEP | TAGS | LAYERS,
  URI = GC_SAVER_TAKES_URI,
  DIRECT = GC_DIRECT,
#ifdef HAVE_JXL
  DIRECT_JXL = GC_DIRECT,
#else
  DIRECT_JXL = 0,
#endif
};

/* It picks the saver by the extension, which will do for those that need no arguments. */
#define ANY "gimp-file-save"

const GcFileFormat gc_file_jpeg = {
    "JPEG", "jpg jpeg jpe", DIRECT | GREY | TAGS, "file-jpeg-save", {0}};
const GcFileFormat gc_file_png = {
    "PNG", "png", DIRECT | GREY | ALPHA | GC_HOLDS_16_BITS | TAGS, "file-png-save2", {0}};
const GcFileFormat gc_file_tiff = {
    "TIFF", "tif tiff btf tf8", DIRECT | (ALL & ~GC_HOLDS_LAYERS) | URI, "file-tiff-save2", {0}};
const GcFileFormat gc_file_webp = {
    "WebP", "webp", DIRECT | ALPHA | TAGS | GC_HOLDS_FRAMES, "file-webp-save", {0}};
const GcFileFormat gc_file_gif = {"GIF",
                                  "gif",
                                  DIRECT | ALPHA | GC_HOLDS_FRAMES | GC_NEEDS_PALETTE | URI,
                                  "file-gif-save",
                                  {0, 1, 100, 2}};
const GcFileFormat gc_file_xcf = {
    "XCF", "xcf xcf.gz xcf.bz2 xcf.xz xcfgz xcfbz2 xcfxz", (GcFileTraits)ALL, ANY, {0}};
const GcFileFormat gc_file_psd = {
    "PSD", "psd", GREY | ALPHA | GC_HOLDS_16_BITS | GC_HOLDS_PROFILE | LAYERS, ANY, {0}};

const GcFileFormat gc_file_tga = {"TGA", "tga", GREY | ALPHA, "", {0}}; /* see tga.h */
const GcFileFormat gc_file_xpm = {"XPM", "xpm", 0, NULL, {0}};          /* see xpm.h */

/* Most of these start as a TIFF does. */
const GcFileFormat gc_file_raw = {
    "camera raw",
    "3fr ari arw bay cap cr2 cr3 crw dc2 dcr dng erf fff iiq k25 kc2 kdc mdc mef mos mrw "
    "nef nrw orf pef pxn qtk raf raw rdc rw2 rwl sr2 srf srw x3f",
    0,
    NULL,
    {0}};

#define FORMAT(name, extensions, traits, saver, ...)                                               \
  &(const GcFileFormat) {                                                                          \
    name, extensions, (GcFileTraits)(traits), saver, {                                             \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

static const GcFileFormat *const formats[] = {
    &gc_file_jpeg,
    &gc_file_png,
    &gc_file_tiff,
    &gc_file_webp,
    &gc_file_gif,
    &gc_file_xcf,
    &gc_file_psd,
    FORMAT("HEIF", "heic heif hif", DIRECT | ALPHA | GC_HOLDS_PROFILE, "file-heif-save", 90),
    FORMAT("AVIF", "avif", DIRECT | ALPHA | GC_HOLDS_PROFILE, "file-heif-av1-save", 90),
    FORMAT("JPEG XL", "jxl", DIRECT_JXL | GREY | ALPHA | GC_HOLDS_PROFILE, ANY, 0),
    FORMAT("OpenEXR", "exr", DIRECT | GREY | ALPHA | DEEP, ANY, 0),
    FORMAT("Radiance", "hdr", DIRECT | DEEP, ANY, 0),
    FORMAT("BMP", "bmp", GREY | ALPHA, ANY, 0),
    &gc_file_tga,
    FORMAT("PNM", "pnm", DIRECT | GREY | GC_HOLDS_16_BITS | URI, "file-pnm-save", 1),
    FORMAT("PPM", "ppm", DIRECT | GC_HOLDS_16_BITS | URI, "file-ppm-save", 1),
    FORMAT("PGM", "pgm", DIRECT | GREY | GC_HOLDS_16_BITS | GC_NEEDS_GREY | URI, "file-pgm-save",
           1),
    FORMAT("PBM", "pbm", DIRECT | GC_NEEDS_TWO_COLOURS | URI, "file-pbm-save", 1),
    FORMAT("PFM", "pfm", DIRECT | GREY | DEEP, ANY, 0),
    FORMAT("PCX", "pcx pcc", GREY, ANY, 0),
    FORMAT("SGI", "sgi rgb rgba bw", GREY | ALPHA, "file-sgi-save", 1),
    FORMAT("Sun raster", "ras im1 im8 im24 im32 rs sun", GREY, ANY, 0),
    FORMAT("XWD", "xwd", GREY, ANY, 0),
    FORMAT("XBM", "xbm", GC_NEEDS_TWO_COLOURS, ANY, 0),
    FORMAT("Alias PIX", "pix als", GREY, ANY, 0),
    FORMAT("DDS", "dds", GREY | ALPHA, ANY, 0),
    FORMAT("ICO", "ico", ALPHA | GC_HOLDS_PAGES, ANY, 0),

    /* GIMP can write PDF, PostScript and DICOM, but not with the text and records that they had. */
    FORMAT("PDF", "pdf", 0, NULL, 0),
    FORMAT("PostScript", "ps eps", 0, NULL, 0),
    FORMAT("DICOM", "dcm dicom", 0, NULL, 0),
    /* Its FITS files do not read back as they were, and its XPM saver needs a display. */
    FORMAT("FITS", "fits fit fts", DIRECT, NULL, 0),
    &gc_file_xpm,
    /* It has no saver for these, or none for a plain picture. */
    FORMAT("SVG", "svg", 0, NULL, 0),
    FORMAT("WMF", "wmf apm", 0, NULL, 0),
    FORMAT("JPEG 2000", "jp2 j2k j2c jpc", 0, NULL, 0),
    FORMAT("Paint Shop Pro", "psp pspimage tub", LAYERS, NULL, 0),
    FORMAT("OpenRaster", "ora", LAYERS, NULL, 0),
    FORMAT("FLIC", "fli flc", 0, NULL, 0),
    FORMAT("G3 fax", "g3", 0, NULL, 0),
    FORMAT("GIMP brush and pattern", "gbr gih pat", 0, NULL, 0),
    FORMAT("KISS CEL", "cel", 0, NULL, 0),
    FORMAT("X11 cursor", "xmc", 0, NULL, 0),
    FORMAT("elevation", "hgt", 0, NULL, 0),
    &gc_file_raw,
};

const GcFileFormat *gc_file_format_find(const char *extension) {
  size_t length = strlen(extension);

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    for (const char *word = formats[i]->extensions; *word;) {
      size_t word_length = strcspn(word, " ");

      if (word_length == length && g_ascii_strncasecmp(word, extension, length) == 0)
        return formats[i];
      word += word_length + (word[word_length] == ' ');
    }
  return NULL;
}

const char *gc_file_extension(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *last = strrchr(name, '.');

  if (!last || last == name)
    return name + strlen(name);

  const char *before = memrchr(name + 1, '.', (size_t)(last - name - 1));

  return (before && gc_file_format_find(before + 1) ? before : last) + 1;
}

gboolean gc_file_format_is_written(const GcFileFormat *format) {
  return format->saver || format->traits & GC_DIRECT;
}

char *gc_file_formats_writable(void) {
  GString *list = g_string_new(NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (gc_file_format_is_written(formats[i]))
      g_string_append_printf(list, "%s%.*s", list->len ? ", " : "",
                             (int)strcspn(formats[i]->extensions, " "), formats[i]->extensions);
  return g_string_free(list, FALSE);
}
