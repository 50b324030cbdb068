#include "engine/base/asset.h"

GcAsset *gc_asset_new(GcShape shape, GBytes *bytes) {
  GcAsset *asset = g_atomic_rc_box_new(GcAsset);

  *asset = (GcAsset){.shape = shape, .bytes = bytes};
  return asset;
}

GcAsset *gc_asset_new_unique(GcShape shape, GBytes *bytes) {
  static guint64 last;
  GcAsset *asset = gc_asset_new(shape, bytes);

  asset->hash = g_strdup_printf(GC_UNIQUE_ASSET "%" G_GUINT64_FORMAT,
                                __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED));
  return asset;
}

GcAsset *gc_asset_ref(GcAsset *asset) {
  return g_atomic_rc_box_acquire(asset);
}

static void clear(gpointer data) {
  GcAsset *asset = data;

  g_bytes_unref(asset->bytes);
  g_free(asset->hash);
}

void gc_asset_unref(GcAsset *asset) {
  g_atomic_rc_box_release_full(asset, clear);
}

const char *gc_asset_hash(GcAsset *asset) {
  if (g_once_init_enter(&asset->hash)) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize size = 0;
    const guchar *data = g_bytes_get_data(asset->bytes, &size);

    g_checksum_update(sum, (const guchar *)&asset->shape, sizeof asset->shape);
    g_checksum_update(sum, data, (gssize)size);
    g_once_init_leave(&asset->hash, g_strdup(g_checksum_get_string(sum)));
  }
  return asset->hash;
}
