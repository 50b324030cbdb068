/* What is to become of one file, worked out before any pixel is decoded. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/server/request.h"

typedef struct {
  GcFileRequest *request;
  GcDocument *source;
  const GcRecipe *recipe;     /* may be NULL */
  const GcFileFormat *target; /* NULL if only a histogram is written */
  const GcCodec *codec;       /* writes the target, or spools it for GIMP */
  gboolean copies;            /* only metadata changes, so the compressed pixels are copied */
  /* Each page has its result's size and blocks, but the source's index and samples. */
  GPtrArray *pages;
} GcFilePlan;

/* The error is GC_ERROR_UNAVAILABLE if only GIMP can write the result, and GIMP is not in use. */
gboolean gc_file_plan_init(GcFilePlan *plan, GcFileRequest *request, GcDocument *source,
                           const GcRecipe *recipe, GError **error);
void gc_file_plan_clear(GcFilePlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcFilePlan, gc_file_plan_clear)

/* The target, unless the result is in the very format that the source was read as. */
const GcFileFormat *gc_file_plan_new_format(const GcFilePlan *plan);

/* Whether the samples of @page pass through as they are: flags, or indices that only move. */
gboolean gc_file_plan_keeps_labels(const GcFilePlan *plan, const GcPage *page);

/* Whether colours become sRGB: on request, or for HDR that the target cannot hold. */
gboolean gc_file_plan_wants_srgb(const GcFilePlan *plan);

/* Fails if a page needs more than @limit_mb. */
gboolean gc_file_plan_check_memory(const GcFilePlan *plan, int limit_mb, GError **error);
