/* Decodes and encodes JPEGs on the card. A failure is no error: libjpeg then does the work, with
 * the same result. */
#pragma once

#include "batch/direct/plan.h"

/* Fails if --codec gpu is given, and there is no card. */
gboolean gc_card_codec_check(GcCodecChoice choice, GError **error);

/* A JPEG's picture, upright and on the card. */
typedef struct {
  GcSource source;
  const GcFilePlan *plan;
  GcPage *fallback; /* decoded on the CPU, if the card has lost the pixels */
} GcCardPicture;

/* As gc_load_page(), but the pixels go into @picture, which must be zeroed. NULL if they do not. */
GcPage *gc_card_load_page(GcCardPicture *picture, const GcFilePlan *plan);
void gc_card_picture_clear(GcCardPicture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcCardPicture, gc_card_picture_clear)

gboolean gc_card_may_encode(const GcWriter *writer, const GcPage *page);

/* Leaves what @recipe makes of @source on the card, as the source of @kept. A call that finds it
 * gone fails, and sets `is_lost`. */
gboolean gc_card_keep(GcKeptPages *kept, GcSource *source, const GcRecipe *recipe);

/* Sets the writer's `encoded` to what @recipe makes of @source. It holds until the engine's next
 * call. */
gboolean gc_card_encode(GcWriter *writer, GcSource *source, const GcRecipe *recipe);
