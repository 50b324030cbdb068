/* The container that HEIC and AVIF share. Their libraries report only what they understand, and
 * refuse some that they do not. So the container is read here, and they only do the pixels. */
#pragma once

#include "batch/codecs/boxes.h"
#include "batch/codecs/codec.h"

G_BEGIN_DECLS

#define GC_XMP_CONTENT_TYPE "application/rdf+xml"

typedef struct {
  guint64 offset, length; /* in the file */
  size_t stated_at;       /* where the file says so */
} GcHeifExtent;

typedef struct {
  GcBox box;
  gboolean essential;
  size_t index_at; /* where the item's list has it... */
  int index_bytes; /* ...and in how many bytes */
} GcHeifProperty;

typedef struct GcHeifItem GcHeifItem;
struct GcHeifItem {
  guint32 id;
  char type[5];
  gboolean hidden, is_xmp, in_meta; /* the last: its data lie within the meta box */
  guint64 base;                     /* which its extents' stated offsets count from */
  GArray *extents, *properties;
  /* From the references and the groups. */
  gboolean is_input, is_thumbnail, is_auxiliary, is_alternative, describes_any;
  GcHeifItem *first_input, *alpha;
  GcPage *page; /* if it is one */
};

typedef struct {
  char type[5];
  GcHeifItem *from, *to;
} GcHeifReference;

typedef struct {
  const guint8 *file;
  size_t size;
  GcBox meta, movie;
  GPtrArray *items;
  GHashTable *by_id;
  GArray *references;
  GcHeifItem *primary; /* may be NULL in an animation */
  int offset_bytes, length_bytes;
} GcHeif;

/* container.c */
gboolean gc_heif_has_brand(const GcDocument *document, const char *brands);
/* Of the file's own meta box, or of a track's if it has none. */
GcHeif *gc_heif_open(const GcDocument *document, GError **error);
GcHeif *gc_heif_open_meta(const GcDocument *document, GcBox meta, GError **error);
void gc_heif_free(GcHeif *heif);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcHeif, gc_heif_free)

GcHeifItem *gc_heif_item(const GcHeif *heif, guint32 id);
GBytes *gc_heif_item_data(const GcHeif *heif, const GcHeifItem *item);
gboolean gc_heif_is_picture(const GcHeifItem *item);
/* Of the item, or else of its first tile. */
GcBox gc_heif_property(const GcHeifItem *item, const char *type);
/* Whether a track is an animation's colours or its alpha. */
gboolean gc_heif_is_shown(const GcHeif *heif, GcBox track);

/* inventory.c */
/* Whether a viewer would offer it as a picture of its own. */
gboolean gc_heif_is_page(const GcHeif *heif, const GcHeifItem *item);
/* Gives @page the item's number, orientation and size, and returns the part of the coded picture
 * that it shows. @page starts with the size of that. */
GcRect gc_heif_frame(const GcHeif *heif, GcHeifItem *item, GcPage *page);
/* Once all pages are framed, adds a block for all else that the file holds. */
void gc_heif_add_blocks(const GcHeif *heif, GcDocument *document);
/* The ids of such blocks, other than those of items. */
guint32 gc_heif_box_id(GcBox box);
int gc_heif_plays(const GcHeif *heif);

/* H.273's numbers for a result's colours. */
void gc_heif_choose_code_points(const GcPage *page, int *primaries, int *curve);

/* rewrite.c */
/* The file for a library: without what an old one refuses, and without the pages' transforms. */
GBytes *gc_heif_simplify(const GcHeif *heif);
gboolean gc_heif_copy(GcWriter *writer, GError **error);

G_END_DECLS
