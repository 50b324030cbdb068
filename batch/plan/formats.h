/* The file formats: their extensions, what each can hold, and which codec reads and writes it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_HOLDS_GREY = 1 << 0,
  GC_HOLDS_ALPHA = 1 << 1,
  GC_HOLDS_FLOAT = 1 << 2,
  GC_HOLDS_SIGNED = 1 << 3, /* and no-data values */
  GC_HOLDS_BANDS = 1 << 4,  /* beyond colour and alpha */
  GC_HOLDS_PALETTE = 1 << 5,
  GC_HOLDS_FEW_BITS = 1 << 6, /* fewer than 8 */
  GC_HOLDS_PROFILE = 1 << 7,
  GC_HOLDS_HDR = 1 << 8,     /* the curves PQ and HLG */
  GC_HOLDS_LAYERS = 1 << 9,  /* which together make one picture */
  GC_HOLDS_PAGES = 1 << 10,  /* each a picture of its own */
  GC_HOLDS_FRAMES = 1 << 11, /* pages with a timing */
  GC_NEEDS_GREY = 1 << 12,
  GC_NEEDS_TWO_COLOURS = 1 << 13,
  GC_NEEDS_LIGHT = 1 << 14, /* linear floats */
  GC_NEEDS_PREMULTIPLIED = 1 << 15,
  GC_WRITTEN = 1 << 16,   /* by its codec */
  GC_EXPORTED = 1 << 17,  /* by GIMP */
  GC_HOLDS_XMP = 1 << 18, /* and EXIF */
  GC_HOLDS_IPTC = 1 << 19,
  GC_HAS_QUALITY = 1 << 20,
} GcFileTraits;

/* The direct route's codecs. GIMP opens the formats that have none. */
typedef enum {
  GC_NO_CODEC,
  GC_JPEG_CODEC,
  GC_PNG_CODEC,
  GC_RAW_CODEC,
  GC_TIFF_CODEC,
  GC_WEBP_CODEC,
  GC_GIF_CODEC,
  GC_AVIF_CODEC,
  GC_HEIC_CODEC,
  GC_JXL_CODEC,
  GC_PNM_CODEC,
  GC_RADIANCE_CODEC,
  GC_EXR_CODEC,
  GC_FITS_CODEC,
  GC_MAGICK_CODEC,
  GC_N_CODECS
} GcCodecId;

typedef struct {
  const char *name;
  const char *extensions; /* separated by spaces, the usual one first */
  GcCodecId codec;
  int traits;        /* GcFileTraits */
  int max_bits;      /* of an integer sample */
  int encoder_bytes; /* the encoder's working memory for each pixel */
} GcFileFormat;

extern const GcFileFormat gc_file_xcf, gc_file_psd, gc_file_raw;

/* The extension of the last part of @path, after its dot: "jpg", "xcf.gz", or "" at its end. */
const char *gc_file_extension(const char *path);

/* NULL if there is none. Case does not matter. */
const GcFileFormat *gc_file_format_find(const char *extension);

/* The first format of that codec. */
const GcFileFormat *gc_file_format_of(GcCodecId codec);

gboolean gc_file_format_is_written(const GcFileFormat *format);

/* The usual extension of each format that can be written, separated by commas. */
char *gc_file_formats_writable(void);

/* A file's name without its folder and its extension. One that names no format is part of the stem:
 * "scan.2024" becomes "scan.2024.png". */
char *gc_file_stem(const char *path);

G_END_DECLS
