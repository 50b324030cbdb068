/* One picture of a file: what it is, what the file says beside its pixels, and the pixels. */
#pragma once

#include "engine/base/format.h"

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_BLOCK_PROFILE,    /* ICC */
  GC_BLOCK_EXIF,       /* from its TIFF header on */
  GC_BLOCK_XMP,        /* the packet */
  GC_BLOCK_IPTC,       /* the IIM records */
  GC_BLOCK_COMMENT,    /* the text */
  GC_BLOCK_METADATA,   /* other metadata, which only its own format can hold */
  GC_BLOCK_COLOUR,     /* a description of the colours other than a profile */
  GC_BLOCK_PLACE,      /* a place on Earth, outside EXIF, XMP and IPTC */
  GC_BLOCK_RESOLUTION, /* where the format keeps GcPage.resolution */
  GC_BLOCK_ATTACHMENT, /* further pictures or data, and what points to them */
  GC_BLOCK_THUMBNAIL,  /* a page that is only that */
  GC_BLOCK_HINT,       /* what goes without saying in other formats */
  GC_BLOCK_OTHER,
} GcBlockKind;

/* A part of a file that is not pixels. */
typedef struct {
  GcBlockKind kind;
  char *name;        /* for users; may be NULL for the kinds that every format knows */
  guint32 id;        /* its marker, chunk name or tag */
  GBytes *data;      /* what a census compares */
  GBytes *stored;    /* the bytes to write into its own format; NULL if they must be made anew */
  gboolean of_depth; /* it is true only of samples of the page's own depth */
} GcBlock;

typedef enum { GC_UNSIGNED, GC_SIGNED, GC_FLOATING } GcSampleKind;

/* An indexed picture's pixels are RGB. Lab's are in the encoding of ICC version 2. */
typedef enum { GC_GREY, GC_RGB, GC_INDEXED, GC_CMYK, GC_LAB } GcColourModel;

/* TIFF's numbers. */
typedef enum { GC_NO_UNIT = 1, GC_PER_INCH, GC_PER_CENTIMETRE } GcResolutionUnit;

typedef struct {
  guint32 numerator, denominator;
} GcRational;

typedef struct {
  GcRational x, y; /* all 0 if the file states none */
  GcResolutionUnit unit;
} GcResolution;

enum { GC_UPRIGHT = 1 };

typedef struct {
  int index;
  int width, height;
  GcSampleKind kind;
  int bits; /* of a sample in the file */
  GcColourModel model;
  gboolean alpha, premultiplied;
  int extra_bands; /* after the alpha */
  gboolean linear; /* the samples are proportional to light */
  int orientation; /* EXIF's 1 to 8; 0 leaves it to the metadata */
  GcResolution resolution;
  int delay_ms;
  GPtrArray *blocks;
  guint64 maker_note_at; /* many point into themselves, and are valid only at this offset */

  /* NULL until decoded. Packed rows of gc_page_type(), with integers scaled to fill that type. */
  guint8 *pixels;
} GcPage;

GcPage *gc_page_new(void);
/* The description alone, with a list of blocks of its own. */
GcPage *gc_page_copy(const GcPage *page);
void gc_page_free(GcPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPage, gc_page_free)

int gc_page_colours(const GcPage *page);
int gc_page_bands(const GcPage *page);
GcType gc_page_type(const GcPage *page); /* never GC_HALF; a signed type has its unsigned twin's */
/* Unsigned grey or RGB of 8 bits, and nothing more. */
gboolean gc_page_is_plain_bytes(const GcPage *page);
size_t gc_page_row_bytes(const GcPage *page);
guint8 *gc_page_row(const GcPage *page, int y);
gboolean gc_page_allocate(GcPage *page, GError **error);

/* These take over @data, and @stored. */
GcBlock *gc_page_add(GcPage *page, GcBlockKind kind, const char *name, GBytes *data);
GcBlock *gc_page_add_stored(GcPage *page, GcBlockKind kind, const char *name, guint32 id,
                            GBytes *stored);
void gc_block_replace(GcBlock *block, GBytes *data);
/* For users. */
const char *gc_block_name(const GcBlock *block);

/* The first of that kind, or NULL. */
GcBlock *gc_page_block(const GcPage *page, GcBlockKind kind);
GBytes *gc_page_data(const GcPage *page, GcBlockKind kind);
void gc_page_remove(GcPage *page, GcBlockKind kind);

gboolean gc_resolution_is_set(const GcResolution *resolution);
double gc_rational_value(GcRational rational);

/* Helpers for the bytes of blocks. gc_bytes_after() is NULL if @bytes do not start so. */
gboolean gc_bytes_start_with(GBytes *bytes, const char *prefix, size_t length);
GBytes *gc_bytes_after(GBytes *bytes, const char *prefix, size_t length);
GBytes *gc_bytes_from(GBytes *bytes, size_t offset);
GBytes *gc_bytes_prefixed(const void *prefix, size_t length, GBytes *bytes);
guint64 gc_unpack(const void *bytes, int count, gboolean big_endian);
void gc_pack(void *bytes, int count, gboolean big_endian, guint64 number);

G_END_DECLS
