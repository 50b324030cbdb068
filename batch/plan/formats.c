#include "batch/plan/formats.h"

#include <string.h>

enum {
  GREY = GC_HOLDS_GREY,
  ALPHA = GC_HOLDS_ALPHA,
  PROFILE = GC_HOLDS_PROFILE,
  FRAMES = GC_HOLDS_FRAMES,
  LABELS = GC_HOLDS_PALETTE | GC_HOLDS_FEW_BITS,
  MEASURED = GC_HOLDS_FLOAT | GC_HOLDS_SIGNED | GC_HOLDS_PAGES,
  LIGHT = GC_HOLDS_FLOAT | GC_NEEDS_LIGHT,
  BITMAP = GREY | GC_NEEDS_GREY | GC_NEEDS_TWO_COLOURS,
  LAYERS = GC_HOLDS_LAYERS | GC_HOLDS_PAGES,
  TAGS = GC_HOLDS_XMP | GC_HOLDS_IPTC,
  MODERN = GC_HOLDS_XMP | GC_HAS_QUALITY,
};

const GcFileFormat gc_file_xcf = {"XCF", "xcf xcf.gz xcf.bz2 xcf.xz xcfgz xcfbz2 xcfxz",
                                  .traits = GC_EXPORTED | GREY | ALPHA | PROFILE | LAYERS |
                                            GC_HOLDS_FLOAT | TAGS,
                                  .max_bits = 32};
const GcFileFormat gc_file_psd = {
    "PSD", "psd", .traits = GC_EXPORTED | GREY | ALPHA | PROFILE | LAYERS, .max_bits = 16};

/* Most raw files start as a TIFF does. */
const GcFileFormat gc_file_raw = {
    "camera raw",
    "3fr ari arw bay cap cr2 cr3 crw dc2 dcr dng erf fff iiq k25 kc2 kdc mdc mef mos mrw "
    "nef nrw orf pef pxn qtk raf raw rdc rw2 rwl sr2 srf srw x3f",
    .codec = GC_RAW_CODEC};

#define FORMAT(...) (&(const GcFileFormat){__VA_ARGS__})
#define DIRECT(name, extensions, codec, traits, bits, bytes)                                       \
  FORMAT(name, extensions, GC_##codec##_CODEC, GC_WRITTEN | (traits), bits, bytes)
#define EXPORTED(name, extensions, codec, traits)                                                  \
  FORMAT(name, extensions, GC_##codec##_CODEC, GC_EXPORTED | (traits), 8, 0)
#define READ_ONLY(name, extensions, codec, traits)                                                 \
  FORMAT(name, extensions, GC_##codec##_CODEC, traits, 0, 0)

static const GcFileFormat *const formats[] = {
    DIRECT("JPEG", "jpg jpeg jpe", JPEG, GREY | PROFILE | TAGS | GC_HAS_QUALITY, 8, 0),
    DIRECT("PNG", "png apng", PNG, GREY | ALPHA | PROFILE | GC_HOLDS_HDR | LABELS | FRAMES | TAGS,
           16, 0),
    DIRECT("TIFF", "tif tiff btf tf8", TIFF,
           GREY | ALPHA | PROFILE | LABELS | MEASURED | GC_HOLDS_BANDS | TAGS, 32, 0),
    DIRECT("WebP", "webp", WEBP, MODERN | ALPHA | PROFILE | FRAMES, 8, 0),
    DIRECT("GIF", "gif", GIF, ALPHA | FRAMES | GC_HOLDS_PALETTE, 8, 16),
    &gc_file_xcf,
    &gc_file_psd,
    DIRECT("HEIF", "heic heif hif", HEIC, MODERN | ALPHA | PROFILE | GC_HOLDS_HDR, 12, 25),
    DIRECT("AVIF", "avif", AVIF, MODERN | ALPHA | PROFILE | GC_HOLDS_HDR | FRAMES, 12, 36),
#ifdef HAVE_JXL
    DIRECT("JPEG XL", "jxl", JXL, MODERN | GREY | ALPHA | PROFILE | GC_HOLDS_FLOAT | FRAMES, 16,
           125),
#else
    EXPORTED("JPEG XL", "jxl", NO, GREY | ALPHA | PROFILE),
#endif
    DIRECT("OpenEXR", "exr", EXR, GREY | ALPHA | LIGHT | GC_NEEDS_PREMULTIPLIED, 0, 0),
    DIRECT("Radiance", "hdr", RADIANCE, LIGHT, 0, 0),
    DIRECT("BMP", "bmp", MAGICK, GREY | ALPHA | GC_HOLDS_PALETTE, 8, 16),
    DIRECT("TGA", "tga", MAGICK, GREY | ALPHA, 8, 16),
    DIRECT("PNM", "pnm", PNM, GREY, 16, 0),
    DIRECT("PPM", "ppm", PNM, 0, 16, 0),
    DIRECT("PGM", "pgm", PNM, GREY | GC_NEEDS_GREY, 16, 0),
    DIRECT("PBM", "pbm", PNM, BITMAP, 8, 0),
    DIRECT("PFM", "pfm", PNM, GREY | LIGHT, 0, 0),
    DIRECT("PCX", "pcx pcc", MAGICK, GREY, 8, 16),
    DIRECT("SGI", "sgi rgb rgba bw", MAGICK, GREY | ALPHA, 8, 16),
    DIRECT("Sun raster", "ras im1 im8 im24 im32 rs sun", MAGICK, GREY, 8, 16),
    EXPORTED("XWD", "xwd", NO, GREY),
    DIRECT("XBM", "xbm", MAGICK, BITMAP, 8, 16),
    EXPORTED("Alias PIX", "pix als", MAGICK, GREY),
    EXPORTED("DDS", "dds", NO, GREY | ALPHA),
    EXPORTED("ICO", "ico", NO, ALPHA | GC_HOLDS_PAGES),
    DIRECT("FITS", "fits fit fts", FITS, GREY | MEASURED, 32, 0),

    /* GIMP can write PDF, PostScript and DICOM, but not with the text and records that they had. */
    READ_ONLY("PDF", "pdf", NO, 0),
    READ_ONLY("PostScript", "ps eps", NO, 0),
    READ_ONLY("DICOM", "dcm dicom", NO, 0),
    /* GIMP has no saver for these, or none for a plain picture without a display. */
    READ_ONLY("XPM", "xpm", MAGICK, 0),
    READ_ONLY("SVG", "svg", NO, 0),
    READ_ONLY("WMF", "wmf apm", NO, 0),
    READ_ONLY("JPEG 2000", "jp2 j2k j2c jpc", NO, 0),
    READ_ONLY("Paint Shop Pro", "psp pspimage tub", NO, LAYERS),
    READ_ONLY("OpenRaster", "ora", NO, LAYERS),
    READ_ONLY("FLIC", "fli flc", NO, 0),
    READ_ONLY("G3 fax", "g3", NO, 0),
    READ_ONLY("GIMP brush and pattern", "gbr gih pat", NO, 0),
    READ_ONLY("KISS CEL", "cel", NO, 0),
    READ_ONLY("X11 cursor", "xmc", NO, 0),
    READ_ONLY("elevation", "hgt", NO, 0),
    &gc_file_raw,
};

const GcFileFormat *gc_file_format_of(GcCodecId codec) {
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (formats[i]->codec == codec)
      return formats[i];
  return NULL;
}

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
  return (format->traits & (GC_WRITTEN | GC_EXPORTED)) != 0;
}

char *gc_file_formats_writable(void) {
  GString *list = g_string_new(NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (gc_file_format_is_written(formats[i]))
      g_string_append_printf(list, "%s%.*s", list->len ? ", " : "",
                             (int)strcspn(formats[i]->extensions, " "), formats[i]->extensions);
  return g_string_free(list, FALSE);
}

char *gc_file_stem(const char *path) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
  const char *extension = gc_file_extension(file);

  return gc_file_format_find(extension) ? g_strndup(file, (gsize)(extension - 1 - file))
                                        : g_strdup(file);
}
