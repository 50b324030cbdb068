/* The container that HEIC and AVIF share. Their libraries drop or refuse what they do not
 * understand, so they only do the pixels. */
#pragma once

#include "batch/codecs/boxes.h"
#include "batch/codecs/codec.h"

G_BEGIN_DECLS

#define GC_XMP_CONTENT_TYPE "application/rdf+xml"

typedef struct {
  guint64 offset, length; /* in the file */
  size_t stated_at;       /* the offset of its iloc entry */
} GcHeifExtent;

typedef struct {
  GcBox box;
  gboolean essential;
  size_t index_at; /* the offset of its ipma entry */
  int index_bytes;
} GcHeifProperty;

typedef struct GcHeifItem GcHeifItem;
struct GcHeifItem {
  guint32 id;
  char type[5];
  gboolean hidden, is_xmp, in_meta; /* in_meta: its data lie in the meta box */
  guint64 base;                     /* of its extents' stated offsets */
  GArray *extents, *properties;
  /* From the references and the groups. */
  gboolean is_input, is_thumbnail, is_auxiliary, is_alternative, describes_any;
  GcHeifItem *first_input, *alpha;
  GcPage *page; /* may be NULL */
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
/* Reads the file's meta box, or else the first track's. */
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
/* Whether a viewer would offer @item as a picture of its own. */
gboolean gc_heif_is_page(const GcHeif *heif, const GcHeifItem *item);
/* Gives @page, which starts with the coded size, the item's number, orientation and cropped size.
 * Returns the crop. */
GcRect gc_heif_crop_page(const GcHeif *heif, GcHeifItem *item, GcPage *page);
/* After all pages are cropped, adds a block for all else that the file holds. */
void gc_heif_add_blocks(const GcHeif *heif, GcDocument *document);
/* The id of a block made from @box. */
guint32 gc_heif_box_id(GcBox box);
int gc_heif_plays(const GcHeif *heif);

/* H.273's numbers for a result's colours. */
void gc_heif_choose_code_points(const GcPage *page, int *primaries, int *curve);

/* rewrite.c */
/* A copy for the libraries, without what old versions refuse or the pages' transforms. */
GBytes *gc_heif_simplify(const GcHeif *heif);
gboolean gc_heif_copy(GcWriter *writer, GError **error);

G_END_DECLS
