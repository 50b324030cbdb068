/* What the direct route does with one file, from its census to its outputs being in place. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/server/request.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* The format of the image that is to be written; NULL if there is none. */
const GcDirectFormat *gc_direct_target(const GcFileRequest *request, const GcDocument *source);

/* Whether its largest page can go through in @limit_mb. @target may be NULL. */
gboolean gc_document_check_memory(const GcDocument *document, const GcDirectFormat *target,
                                  const GcRecipe *recipe, const GcDelivery *delivery, int limit_mb,
                                  GError **error);

/* @recipe is NULL if there is none. */
gboolean gc_direct_convert(GcFileRequest *request, GcDocument *source, const GcRecipe *recipe,
                           GError **error);

G_END_DECLS
