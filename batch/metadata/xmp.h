/* XMP packets as lists of properties. Exempi parses and writes them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A property, a field of one, or an item of an array. */
typedef struct GcXmpNode GcXmpNode;
struct GcXmpNode {
  char *schema; /* the namespace of the property that holds the node */
  char *path;
  char *name; /* without its prefix; "" for an item */
  char *value;
  guint32 options;
  GcXmpNode *parent; /* NULL for a property */
  GPtrArray *children;
  gboolean removed;
};

typedef struct {
  struct _Xmp *exempi;
  GPtrArray *nodes; /* each after its parent */
  gboolean changed;
} GcXmp;

/* NULL if @packet is no XMP. */
GcXmp *gc_xmp_parse(GBytes *packet);
void gc_xmp_free(GcXmp *xmp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcXmp, gc_xmp_free)

/* The nodes are of no use afterwards. */
GBytes *gc_xmp_serialise(GcXmp *xmp);

/* These are NULL if there is none. Every function takes NULL for a @node. */
GcXmpNode *gc_xmp_property(const GcXmp *xmp, const char *schema, const char *name);
GcXmpNode *gc_xmp_field(const GcXmpNode *node, const char *name);

double gc_xmp_number(const GcXmpNode *node); /* 0 for none; it may be a fraction */
void gc_xmp_set(GcXmp *xmp, GcXmpNode *node, const char *value);
void gc_xmp_set_number(GcXmp *xmp, GcXmpNode *node, double number);
void gc_xmp_remove(GcXmp *xmp, GcXmpNode *node);

/* @packet may be NULL or damaged, and either text NULL. */
GBytes *gc_xmp_with_rights(GBytes *packet, const char *copyright, const char *artist);

/* Whether two packets have the same properties, however they are written. */
gboolean gc_xmp_equal(GBytes *a, GBytes *b);

/* A JPEG has what does not fit its segment in a second packet, the extension. This gives a packet
 * of at most @size bytes that names it, and NULL if it cannot. */
GBytes *gc_xmp_split(GBytes *packet, gsize size, GBytes **extension);
char *gc_xmp_extension_name(GBytes *extension);
/* NULL if either is no XMP. */
GBytes *gc_xmp_join(GBytes *packet, GBytes *extension);

G_END_DECLS
