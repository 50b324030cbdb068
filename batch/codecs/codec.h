/* What each format of the direct route provides: a census of a file, and its pages one by one. */
#pragma once

#include "batch/picture/page.h"
#include "batch/plan/delivery.h"
#include "batch/plan/formats.h"
#include "batch/server/notes.h"
#include "engine/base/error.h"

G_BEGIN_DECLS

typedef struct GcCodec GcCodec;

/* A format as the direct route writes it. */
typedef struct {
  const char *extension; /* which finds its name in the table of formats */
  const GcCodec *codec;
  int traits;        /* GcFileTraits */
  int max_bits;      /* of an integer sample */
  int encoder_bytes; /* that its encoder needs for each pixel, beside the page */
} GcDirectFormat;

/* An open file. Its pages without their pixels are its census. */
typedef struct {
  const GcDirectFormat *format;
  char *path; /* under /proc, so that no library takes a part of the file's name for an option */
  int fd;
  GBytes *bytes;
  const guint8 *data;
  size_t size;
  GPtrArray *pages;
  gboolean animated;
  int plays;         /* of an animation; 0 is for ever */
  gboolean lossless; /* in a format that need not be */
  char *doubt;       /* a flaw that cost no pixel; may be NULL */
  gpointer state;    /* the codec's */
  GDestroyNotify free_state;
} GcDocument;

typedef struct {
  const GcDirectFormat *format;
  const GcDocument *source;
  gboolean same_codec; /* the source's state and stored blocks are then this codec's own */
  GcDelivery delivery;
  GcNotes *notes; /* for what a census cannot see */
  int fd;         /* of an empty file */
  guint64 size;
  GBytes *encoded; /* the page as the card has encoded it; else NULL */
  int write_errno; /* of the first gc_writer_put() that failed */
  gpointer state;  /* the codec's */
  GDestroyNotify free_state;
} GcWriter;

struct GcCodec {
  gboolean (*recognise)(const GcDocument *document);
  /* Adds the pages. It fails if the file's structure shows that it is cut short. */
  gboolean (*open)(GcDocument *document, GError **error);
  /* Fills the pixels of a copy of each page in turn. */
  gboolean (*decode)(GcDocument *document, GcPage *page, GError **error);
  /* Takes each page in turn, already fitted to the format's traits. It may change the pixels. */
  gboolean (*encode)(GcWriter *writer, const GcPage *page, GError **error);
  /* After the last page; may be NULL. */
  gboolean (*finish)(GcWriter *writer, GError **error);
};

extern const GcCodec gc_jpeg_codec, gc_png_codec, gc_tiff_codec, gc_webp_codec, gc_gif_codec,
    gc_heif_codec, gc_jxl_codec, gc_fits_codec, gc_pnm_codec, gc_radiance_codec, gc_exr_codec;

/* NULL if the direct route does not write that extension. */
const GcDirectFormat *gc_direct_format_find(const char *extension);
const char *gc_direct_format_name(const GcDirectFormat *format);

/* The error is GC_ERROR_UNAVAILABLE if the file is in none of the direct route's formats. */
GcDocument *gc_document_open(const char *path, GError **error);
void gc_document_free(GcDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcDocument, gc_document_free)

GcPage *gc_document_add_page(GcDocument *document);
GcPage *gc_document_page(const GcDocument *document, int index);
/* A copy of a page, with its pixels. */
GcPage *gc_document_decode(GcDocument *document, int index, GError **error);

/* The same with each side divided by @divisor, which only JPEG can do: see reduction.h. */
GcPage *gc_document_decode_reduced(GcDocument *document, int index, int divisor, GError **error);

/* Whether the file has those bytes, and those bytes. */
gboolean gc_document_holds(const GcDocument *document, guint64 offset, guint64 length);
GBytes *gc_document_slice(const GcDocument *document, size_t offset, size_t length);
/* Adds whatever follows @end to the first page, unless it is only padding. */
void gc_document_add_trailer(GcDocument *document, size_t end);

/* Appends to the file. A failure is kept in write_errno, for whoever owns the writer. */
void gc_writer_put(GcWriter *writer, const void *data, size_t size);
void gc_writer_patch(GcWriter *writer, guint64 offset, const void *data, size_t size);
void gc_writer_put_bytes(GcWriter *writer, GBytes *bytes);
/* The bytes to write for @block as they are, or NULL. */
GBytes *gc_writer_stored(const GcWriter *writer, const GcBlock *block);
int gc_writer_quality(const GcWriter *writer);
void gc_writer_clear(GcWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcWriter, gc_writer_clear)

/* The id of the block that gc_document_add_trailer() adds. No codec writes it: it is appended. */
#define GC_TRAILER_ID G_MAXUINT32

/* Each sets an error and returns FALSE. @cause is a library's message. */
gboolean gc_fail_cut_short(GError **error);
gboolean gc_fail_to_decode(GError **error, const char *cause);
gboolean gc_fail_to_encode(GError **error, const char *cause);
gboolean gc_fail_too_large(const GcWriter *writer, int longest_side, GError **error);
gboolean gc_fail_animated(const GcDocument *document, GError **error);

G_END_DECLS
