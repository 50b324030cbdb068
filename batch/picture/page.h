/* One picture of a file: what it is, what the file says beside its pixels, and the pixels. */
#pragma once

#include "batch/picture/bytes.h"
#include "batch/picture/geometry.h"
#include "engine/base/format.h"

G_BEGIN_DECLS

typedef enum {
  GC_BLOCK_PROFILE,    /* ICC */
  GC_BLOCK_EXIF,       /* from its TIFF header on */
  GC_BLOCK_XMP,        /* the packet */
  GC_BLOCK_IPTC,       /* the IIM records */
  GC_BLOCK_COMMENT,    /* the text */
  GC_BLOCK_PHOTOSHOP,  /* its resources, with any IPTC among them */
  GC_BLOCK_METADATA,   /* other text, which only its own format can hold */
  GC_BLOCK_COLOUR,     /* a description of the colours other than a profile */
  GC_BLOCK_PALETTE,    /* GcPaletteEntries */
  GC_BLOCK_GPS,        /* a position on Earth, outside EXIF, XMP and IPTC */
  GC_BLOCK_RESOLUTION, /* where the format keeps GcPage.resolution */
  GC_BLOCK_ATTACHMENT, /* further pictures, maps or videos, and what points to them */
  GC_BLOCK_UNKNOWN,    /* what some maker or program keeps for itself */
  GC_BLOCK_HINT,       /* what goes without saying in other formats */
  GC_BLOCK_OTHER,      /* what belongs with the data, such as a stack's calibration */
} GcBlockKind;

/* A part of a file that is not pixels. */
typedef struct {
  GcBlockKind kind;
  char *name;          /* for users; may be NULL for the kinds that every format knows */
  guint32 id;          /* its marker, chunk name or tag */
  GBytes *data;        /* what an inventory compares */
  GBytes *stored;      /* the bytes to write into its own format; NULL if they must be made anew */
  guint16 type;        /* of a TIFF tag */
  gboolean big_endian; /* of a TIFF tag's value */
  /* The block is valid only while the page keeps its depth, bands, geometry, or all its pixels. */
  gboolean of_depth, of_bands, of_geometry, of_pixels;
} GcBlock;

typedef enum { GC_UNSIGNED, GC_SIGNED, GC_FLOATING } GcSampleKind;

/* An indexed picture's pixels are indices, which are not scaled. Lab's are in the encoding of ICC
 * version 2. */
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

/* What a page's numbers are: see measured.h. No step changes a flag. */
typedef enum { GC_PHOTOGRAPH, GC_MEASUREMENT, GC_FLAGS } GcMeaning;

typedef struct {
  guint16 rgba[4];
} GcPaletteEntry;

/* The id of a block that follows the picture. No codec writes it: it is appended. */
#define GC_TRAILER_ID G_MAXUINT32

typedef struct {
  int index;
  guint32 item; /* its number in a HEIF file */
  int width, height;
  GcSampleKind kind;
  int bits; /* of a sample in the file */
  GcColourModel model;
  gboolean alpha, premultiplied;
  int extra_bands; /* after the alpha */
  int label_bands; /* how many of those, at the end, hold whole numbers that name things */
  GcMeaning meaning;
  gboolean has_no_data;
  double no_data;              /* the sample that marks a pixel without data */
  float levels;                /* see GcFormat; 0 until its depth changes */
  int series;                  /* pages with the same number, from 1, are measured together */
  gboolean narrow_range;       /* black and white are 16 and 235, as in video */
  gboolean linear;             /* the samples are proportional to light */
  int orientation;             /* EXIF's 1 to 8; 0 leaves it to the metadata */
  gboolean turned_by_tags;     /* the orientation came from the metadata */
  int part_width, part_height; /* of the tiles or strips that can be decoded apart; else 0 */
  guint64 plain_at;            /* where its file holds it just as `pixels` would; else 0 */
  GcGeometry geometry;         /* set when the page is planned */
  GcResolution resolution;
  gboolean calibrated; /* the resolution measures the subject, and not a print */
  int delay_ms;
  GPtrArray *blocks;
  guint64 maker_note_at; /* many maker notes are valid only at this offset */

  /* NULL until decoded. Packed rows of gc_page_type(), with integers scaled to fill that type. */
  guint8 *pixels;
} GcPage;

GcPage *gc_page_new(void);
/* The description alone, with a list of blocks of its own. */
GcPage *gc_page_copy(const GcPage *page);
void gc_page_free(GcPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPage, gc_page_free)

void gc_page_swap(GcPage *a, GcPage *b);

int gc_page_colours(const GcPage *page);
int gc_page_bands(const GcPage *page);
GcType gc_page_type(const GcPage *page); /* never GC_HALF; a signed type counts as unsigned */
/* Unsigned grey or RGB of 8 bits, and nothing more. */
gboolean gc_page_is_plain_bytes(const GcPage *page);
const GcPaletteEntry *gc_page_palette(const GcPage *page, size_t *n_entries);
/* In a band of alpha, or in its palette. */
gboolean gc_page_has_transparency(const GcPage *page);
size_t gc_page_row_bytes(const GcPage *page);
guint8 *gc_page_row(const GcPage *page, int y);
gboolean gc_page_allocate(GcPage *page, GError **error);

/* These take over @data, and @stored. */
GcBlock *gc_page_add(GcPage *page, GcBlockKind kind, const char *name, GBytes *data);
GcBlock *gc_page_add_stored(GcPage *page, GcBlockKind kind, const char *name, guint32 id,
                            GBytes *stored);
void gc_block_replace(GcBlock *block, GBytes *data);
const char *gc_block_name(const GcBlock *block);

/* The first of that kind, or NULL. */
GcBlock *gc_page_block(const GcPage *page, GcBlockKind kind);
GBytes *gc_page_data(const GcPage *page, GcBlockKind kind);
void gc_page_remove(GcPage *page, GcBlockKind kind);
/* The first with that id, or NULL. */
GcBlock *gc_page_find(const GcPage *page, guint32 id);

gboolean gc_resolution_is_set(const GcResolution *resolution);
double gc_rational_value(GcRational rational);
GcRational gc_rational_scaled(GcRational rational, double factor);

G_END_DECLS
