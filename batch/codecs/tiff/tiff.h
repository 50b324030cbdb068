/* What the TIFF codec's files share. libtiff does the pixels, and ifd.h the tags. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/metadata/ifd.h"

#include <tiffio.h>

G_BEGIN_DECLS

enum {
  GC_TAG_GEO_SCALE = 33550,
  GC_TAG_GEO_TIES = 33922,
  GC_TAG_GEO_MATRIX = 34264,
  GC_TAG_GEO_KEYS = 34735,
  GC_TAG_GDAL_METADATA = 42112,
  GC_TAG_NO_DATA = 42113,
  GC_TAG_IMAGEJ_LENGTHS = 50838,
  GC_TAG_IMAGEJ_ENTRIES = 50839
};

/* How a page's samples are stored. */
typedef struct {
  int photometric, compression, predictor;
  int samples, bits;
  gboolean planar, tiled;
  guint32 chunk_width, chunk_height; /* of a tile or a strip */
} GcTiffLayout;

typedef struct {
  GcTiffLayout layout;
  GcIfd *ifd;
  guint64 offset; /* of `ifd` */
  guint64 shift;  /* added to the strips' offsets, in a stack with one directory */
} GcTiffPage;

/* The document's state. */
typedef struct {
  GArray *pages; /* of GcTiffPage */
  gboolean big_endian, big_tiff;
  const GcDocument *document;
  TIFF *tiff; /* NULL until a page is decoded */
  guint64 at, shift;
  const GcTiffPage *current; /* that `tiff` is at */
  guint32 next_row;          /* of that page, if it is read by rows */
} GcTiffSource;

gboolean gc_tiff_open(GcDocument *document, GError **error);
gboolean gc_tiff_decode(GcDocument *document, GcPage *page, GError **error);
gboolean gc_tiff_encode(GcWriter *writer, const GcPage *page, GError **error);
gboolean gc_tiff_decode_part(GcDocument *document, GcPage *part, int x, int y, GError **error);
gboolean gc_tiff_encode_rows(GcWriter *writer, const GcPage *rows, int top, int height,
                             GError **error);
gboolean gc_tiff_finish(GcWriter *writer, GError **error);
gboolean gc_tiff_copy(GcWriter *writer, GError **error);

/* Whether the tag says how the pixels are stored. The resolution counts as such. */
gboolean gc_tiff_is_layout(guint16 id);

/* The tags that do not say how the pixels are stored become blocks, and the blocks tags again. */
void gc_tiff_read_tags(GcPage *page, const GcIfd *ifd, gboolean big_endian);
GcIfd *gc_tiff_make_tags(const GcPage *page);

/* layout.c. A result follows the layout of its @source where it can; that may be NULL. */
GcTiffLayout gc_tiff_choose_layout(const GcPage *page, const GcTiffPage *source,
                                   gboolean big_endian);
void gc_tiff_set_layout(GcIfd *ifd, const GcTiffLayout *layout, const GcPage *page,
                        const GcTiffPage *source);
int gc_tiff_sample_format(const GcPage *page);

/* description.c, for the first page's @ifd. A @tag may be NULL. */
gboolean gc_tiff_describes_stack(const GcTag *tag);
gboolean gc_tiff_is_imagej(const GcIfd *ifd);
void gc_tiff_read_description(GcDocument *document, const GcIfd *ifd);
void gc_tiff_follow_description(GcPage *page, const GcEdit *edit);

/* ome.c. gc_ome_follow() returns NULL if the XML cannot be updated. */
void gc_ome_read_channels(GcDocument *document, const char *xml);
char *gc_ome_follow(const char *xml, const GcEdit *edit);

void gc_imagej_follow(GcPage *page, const GcEdit *edit);
void gc_geotiff_follow(GcPage *page, const GcEdit *edit);

/* gc_tiff_error() gives libtiff's first error since the reset, or "". */
void gc_tiff_reset_error(void);
const char *gc_tiff_error(void);

/* A strip or a tile of one plane, or of all. */
typedef struct {
  int x, y, width, height; /* the part that lies in the page */
  int first_sample, samples;
  size_t row_bytes, bytes;
} GcTiffChunk;

typedef struct {
  guint32 first, end;
} GcTiffRange;

/* The numbers of the chunks that hold @n_rows from @top on. With planes, that must be all rows. */
GcTiffRange gc_tiff_find_chunks(const GcTiffLayout *layout, const GcPage *page, int top,
                                int n_rows);
GcTiffChunk gc_tiff_chunk(const GcTiffLayout *layout, const GcPage *page, guint64 index);

/* Sets the size of the parts in which @page can be decoded. */
void gc_tiff_find_parts(const GcTiffLayout *layout, GcPage *page);
/* Whether its strips are so long that a part is a single row. */
gboolean gc_tiff_is_read_by_rows(const GcTiffLayout *layout, const GcPage *page);

/* Whether libtiff can undo any subsampling as it decodes a chunk. */
static inline gboolean gc_tiff_is_jpeg_in_rgb(const GcTiffLayout *layout) {
  return layout->compression == COMPRESSION_JPEG && !layout->planar;
}

/* Whether a chunk's rows hold their pixels as the page does. */
gboolean gc_tiff_is_plain(const GcTiffLayout *layout, const GcTiffChunk *chunk, const GcPage *page);

/* Moves samples between a chunk's @data and the page. */
void gc_tiff_unpack(const GcTiffLayout *layout, const GcTiffChunk *chunk, guint8 *data,
                    const GcPage *page);
void gc_tiff_pack(const GcTiffLayout *layout, const GcTiffChunk *chunk, guint8 *data,
                  const GcPage *page);

G_END_DECLS
