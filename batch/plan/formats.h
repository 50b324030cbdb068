/* The file formats: their extensions, what GIMP can write into each, and how it saves them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_HOLDS_GREY = 1 << 0,
  GC_HOLDS_ALPHA = 1 << 1,
  GC_HOLDS_16_BITS = 1 << 2,
  GC_HOLDS_FLOAT = 1 << 3, /* and 32-bit integers */
  GC_HOLDS_PROFILE = 1 << 4,
  GC_HOLDS_METADATA = 1 << 5,
  GC_HOLDS_LAYERS = 1 << 6, /* which together make one picture */
  GC_HOLDS_PAGES = 1 << 7,  /* each a picture of its own */
  GC_HOLDS_FRAMES = 1 << 8, /* pages with a timing */
  GC_NEEDS_GREY = 1 << 9,
  GC_NEEDS_PALETTE = 1 << 10,
  GC_NEEDS_TWO_COLOURS = 1 << 11,
  GC_SAVER_TAKES_URI = 1 << 12,
  GC_DIRECT = 1 << 13, /* the direct route reads and writes it */
  /* Only the direct route's own table has these. */
  GC_HOLDS_SIGNED = 1 << 14,
  GC_HOLDS_BANDS = 1 << 15, /* beyond colour and alpha */
  GC_NEEDS_LIGHT = 1 << 16, /* linear floats */
  GC_NEEDS_PREMULTIPLIED = 1 << 17,
} GcFileTraits;

typedef struct {
  const char *name;
  const char *extensions; /* separated by spaces, the usual one first */
  GcFileTraits traits;
  const char *saver; /* a procedure, or NULL if GIMP only reads the format */
  int options[4];    /* its first arguments after the file names; the rest are 0 or "" */
} GcFileFormat;

extern const GcFileFormat gc_file_jpeg, gc_file_png, gc_file_tiff, gc_file_webp, gc_file_gif,
    gc_file_xcf, gc_file_psd, gc_file_tga, gc_file_xpm, gc_file_raw;

/* The extension of the last part of @path, after its dot: "jpg", "xcf.gz", or "" at its end. */
const char *gc_file_extension(const char *path);

/* NULL if there is none. Case does not matter. */
const GcFileFormat *gc_file_format_find(const char *extension);

gboolean gc_file_format_is_written(const GcFileFormat *format);

/* The usual extension of each format that can be written, separated by commas. */
char *gc_file_formats_writable(void);

G_END_DECLS
