/* A job as it travels to the worker, which trusts none of it. */
#pragma once

#include "engine/job/chain.h"
#include "engine/settings/settings.h"

G_BEGIN_DECLS

#define GC_SETTINGS_TYPE "(ii)"                  /* the memory mode and the budget */
#define GC_FORMAT_TYPE "(iibb(dddduuuad)db)"     /* a GcFormat */
#define GC_SOURCE_TYPE "(" GC_FORMAT_TYPE "iit)" /* its format, size and generation */
#define GC_PASS_TYPE "((iiii)ibib)" /* a GcJob's area, end, masked, band_pixels, keeps_result */
#define GC_ASSET_TYPE "(s(iii)ay)"  /* its hash, shape and bytes */
#define GC_ASSETS_TYPE "(asa" GC_ASSET_TYPE ")" /* the hashes of assets to forget; new assets */
#define GC_VALUE_TYPE "(bds)"                   /* set, and the number or the asset's hash */
/* The filter, its values, and the asset that is its counters or else its overview. */
#define GC_STEP_TYPE "(sa" GC_VALUE_TYPE "s)"
#define GC_REQUEST_TYPE                                                                            \
  "(" GC_SETTINGS_TYPE GC_SOURCE_TYPE GC_PASS_TYPE GC_ASSETS_TYPE "a" GC_STEP_TYPE ")"

/* The assets that have crossed a connection, by their hashes. Each end keeps one. */
typedef GHashTable GcAssets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcAssets, g_hash_table_unref)

GcAssets *gc_assets_new(void);

typedef struct {
  GcSettings settings;
  GcChain *chain;
  GcJob job;
} GcRequest;

/* A floating reference. It carries the assets that are not in @sent, and adds them there. */
GVariant *gc_request_encode(const GcJob *job, const GcSettings *settings, GcAssets *sent);

/* For the first part of a request or of a DECODE message. */
gboolean gc_request_decode_settings(GVariant *body, GcSettings *settings, GError **error);

/* Checks every field, and prepares the chain. It opens no file. */
GcRequest *gc_request_decode(GVariant *body, GcAssets *received, GError **error);
void gc_request_free(GcRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcRequest, gc_request_free)

G_END_DECLS
