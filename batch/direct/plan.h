/* What is to become of one file, worked out before any pixel is decoded. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/server/request.h"

/* Each page is NULL until a plan has made it. */
typedef struct {
  GcSource source;        /* while this is `on_card`, it has the pixels of `filtered` */
  gboolean is_lost;       /* the card has lost them, and is not given them again */
  const GcRecipe *recipe; /* without the step that fits a size; may be NULL */
  GcPage *filtered, *fitted;
} GcKeptPages;

typedef struct {
  GcFileRequest *request;
  GcDocument *source;
  GcRecipe *recipe;           /* may be NULL */
  const GcFileFormat *target; /* NULL if only a histogram is written */
  const GcCodec *codec;       /* writes the target, or spools it for GIMP */
  gboolean copies;            /* only metadata changes, so the compressed pixels are copied */
  /* Each page has its result's size and blocks, but the source's index and samples. */
  GPtrArray *pages;
  gboolean keeps_pages; /* it is one of several for the same pixels, which share... */
  GcKeptPages *kept;    /* ...these, while it runs */
} GcFilePlan;

/* The error is GC_ERROR_UNAVAILABLE if only GIMP can write the result, and GIMP is not in use. */
gboolean gc_file_plan_init(GcFilePlan *plan, GcFileRequest *request, GcDocument *source,
                           const GcRecipe *recipe, GError **error);
void gc_file_plan_clear(GcFilePlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcFilePlan, gc_file_plan_clear)

/* Whether the source's blocks and codec state can be reused. An incomplete inventory cannot,
 * and nor can the description of a picture that gains alpha, unless that is just one more band. */
gboolean gc_file_plan_has_same_codec(const GcFilePlan *plan);

/* The target, unless the result is in the very format that the source was read as. */
const GcFileFormat *gc_file_plan_new_format(const GcFilePlan *plan);

/* Whether the samples of @page pass through as they are: flags, or indices that only move. */
gboolean gc_file_plan_keeps_labels(const GcFilePlan *plan, const GcPage *page);

/* Whether colours become sRGB: on request, or for HDR that the target cannot hold. */
gboolean gc_file_plan_wants_srgb(const GcFilePlan *plan);

gboolean gc_file_plan_changes_colours(const GcFilePlan *plan, const GcPage *page);
