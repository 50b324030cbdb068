/* An asset is a table that a step brings along, such as a kernel: bytes with a shape and a hash.
 * It never changes, so threads share it, and the worker is sent each one only once. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  int width, height, depth;
} GcShape;

typedef struct {
  GcShape shape;
  GBytes *bytes;
  char *hash; /* made on demand by gc_asset_hash() */
} GcAsset;

/* Takes ownership of @bytes. */
GcAsset *gc_asset_new(GcShape shape, GBytes *bytes);
/* The same for a picture, which would take too long to hash. It gets a name that no other has. */
GcAsset *gc_asset_new_unique(GcShape shape, GBytes *bytes);
GcAsset *gc_asset_ref(GcAsset *asset);
void gc_asset_unref(GcAsset *asset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcAsset, gc_asset_unref)

/* Starts the name that stands for the hash of a unique asset. */
#define GC_UNIQUE_ASSET "#"

/* The SHA-256 of the shape and the bytes, in hexadecimal. */
const char *gc_asset_hash(GcAsset *asset);

G_END_DECLS
