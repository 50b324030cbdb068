/* What each format of the direct route provides: a file's inventory, and its pages in turn. */
#pragma once

#include "batch/metadata/edit.h"
#include "batch/picture/page.h"
#include "batch/plan/formats.h"
#include "batch/plan/output-options.h"
#include "batch/server/notes.h"
#include "engine/base/error.h"

G_BEGIN_DECLS

typedef struct GcCodec GcCodec;

/* An open file. Its pages without their pixels are its inventory. */
typedef struct {
  const GcFileFormat *format;
  const GcCodec *codec;
  const GcFileFormat *named; /* by the file's extension; may be NULL */
  char *path; /* under /proc, so that no library takes a part of the file's name for an option */
  char *name; /* as given by the caller */
  int fd;
  GBytes *bytes;
  const guint8 *data;
  size_t size;
  GPtrArray *pages;
  /* The codec may take the file's last marker for the end of its picture, unseen, and then sets
   * `presumes_end`. Such a document is good only once the card has decoded it. */
  gboolean may_presume, presumes_end;
  gboolean animated;
  int plays;             /* of an animation; 0 is for ever */
  gboolean lossless;     /* in a format that need not be */
  gboolean states_srgb;  /* without a profile it is sRGB, and never measured data */
  gboolean copyable;     /* its codec can copy its pixels */
  gboolean hides_losses; /* the inventory does not see all that the file may hold */
  GcPage *primary;       /* the page that viewers show, where the others are extras; else NULL */
  size_t pixels_at, pixels_end; /* bytes that are known to be compressed pixels */
  char *warning;                /* a flaw that cost no pixel; may be NULL */
  gpointer state;               /* the codec's */
  GDestroyNotify free_state;
} GcDocument;

typedef struct {
  const GcFileFormat *format;
  const GcCodec *codec;
  const GcDocument *source;
  const GPtrArray *planned; /* the size and the blocks of each page that is to come */
  gboolean same_codec;      /* as the source has */
  GcOutputOptions output;
  GcNotes *notes;   /* for what an inventory cannot see */
  int fd;           /* of an empty file */
  const char *name; /* the path of a spool for GIMP (see spool.h); else NULL */
  guint64 size;
  GBytes *encoded; /* the page's compressed data, if the card has made it; else NULL */
  int write_errno; /* of the first gc_writer_put() that failed */
  gpointer state;  /* the codec's */
  GDestroyNotify free_state;
} GcWriter;

struct GcCodec {
  gboolean reduces; /* decode() also takes a page whose sides are divided by 2, 4 or 8 */
  gboolean on_card; /* the card can decode and encode its files */
  gboolean (*recognise)(const GcDocument *document);
  /* Adds the pages. It fails if the file's structure shows that it is cut short. */
  gboolean (*open)(GcDocument *document, GError **error);
  /* Fills the pixels of a copy of each page in turn. */
  gboolean (*decode)(GcDocument *document, GcPage *page, GError **error);
  /* For a page that has parts, instead: @part has whole ones, from (@x, @y), below the last. */
  gboolean (*decode_part)(GcDocument *document, GcPage *part, int x, int y, GError **error);
  /* Takes each page in turn, already fitted to the format's traits. It may change the pixels. */
  gboolean (*encode)(GcWriter *writer, const GcPage *page, GError **error);
  /* Instead, for a still: takes in turn the @rows from @top on, of a page of @height. May be NULL.
   */
  gboolean (*encode_rows)(GcWriter *writer, const GcPage *rows, int top, int height,
                          GError **error);
  /* After the last page; may be NULL. */
  gboolean (*finish)(GcWriter *writer, GError **error);
  /* Replaces encode() and finish(): writes the planned blocks round the source's compressed pixels.
   */
  gboolean (*copy)(GcWriter *writer, GError **error);
  /* Updates this format's own blocks to match the edit, if the format stays. May be NULL. */
  void (*follow)(GcPage *page, const GcEdit *edit);
};

extern const GcCodec gc_jpeg_codec, gc_png_codec, gc_tiff_codec, gc_webp_codec, gc_gif_codec,
    gc_avif_codec, gc_heic_codec, gc_magick_codec, gc_spool_codec, gc_jxl_codec, gc_fits_codec,
    gc_pnm_codec, gc_radiance_codec, gc_raw_codec, gc_exr_codec;

/* NULL for GC_NO_CODEC. */
const GcCodec *gc_codec_of(const GcFileFormat *format);

/* The content decides its format, and @named only among those without a signature. The error is
 * GC_ERROR_UNAVAILABLE if no codec knows it. */
GcDocument *gc_document_open(const char *path, const GcFileFormat *named, GError **error);
/* The same, without reading a JPEG's compressed data: see `may_presume`. */
GcDocument *gc_document_open_presuming(const char *path, const GcFileFormat *named, GError **error);
/* For a file that is known to be @codec's. @format is NULL for one that GIMP alone knows. */
GcDocument *gc_document_open_as(const char *path, const GcCodec *codec, const GcFileFormat *format,
                                GError **error);
/* The same file, even if its name has since been given to another. */
GcDocument *gc_document_reopen(const GcDocument *document, GError **error);
void gc_document_free(GcDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcDocument, gc_document_free)

/* Lists in the inventory something whose bytes are not kept. */
GcBlock *gc_page_add_empty(GcPage *page, GcBlockKind kind, const char *name);
guint8 *gc_page_pixel_at(const GcPage *page, int x, int y);

GcPage *gc_document_add_page(GcDocument *document);
/* With the description of @model, and no blocks. */
GcPage *gc_document_add_like(GcDocument *document, const GcPage *model);
GcPage *gc_document_page(const GcDocument *document, int index);
/* A copy of a page, with its pixels. */
GcPage *gc_document_decode(GcDocument *document, int index, GError **error);

/* Divides each side by @divisor, for a codec that `reduces`. */
GcPage *gc_document_decode_reduced(GcDocument *document, int index, int divisor, GError **error);

/* Lets go of what has been read of the file, which would otherwise all stay in memory. */
void gc_document_release(const GcDocument *document);

gboolean gc_document_holds(const GcDocument *document, guint64 offset, guint64 length);
GBytes *gc_document_slice(const GcDocument *document, size_t offset, size_t length);
/* Adds whatever follows @end to the first page, unless it is only padding. */
void gc_document_add_trailer(GcDocument *document, size_t end);

/* Appends to the file. A failure is kept in write_errno, for whoever owns the writer. */
void gc_writer_put(GcWriter *writer, const void *data, size_t size);
void gc_writer_patch(GcWriter *writer, guint64 offset, const void *data, size_t size);
void gc_writer_put_bytes(GcWriter *writer, GBytes *bytes);
int gc_writer_quality(const GcWriter *writer);
gboolean gc_writer_keeps_lossless(const GcWriter *writer);
/* NULL unless the source has the writer's codec. */
gconstpointer gc_writer_source_state(const GcWriter *writer);
void gc_writer_clear(GcWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcWriter, gc_writer_clear)

/* Each sets an error and returns FALSE. @cause is a library's message. */
gboolean gc_fail_cut_short(GError **error);
gboolean gc_fail_to_decode(GError **error, const char *cause);
/* For a sound file of a kind that the codec does not know. The code is GC_ERROR_INPUT. */
gboolean gc_fail_unsupported(GError **error, const char *cause);
gboolean gc_fail_to_encode(GError **error, const char *cause);
gboolean gc_fail_too_large(const GcWriter *writer, int longest_side, GError **error);

G_END_DECLS
