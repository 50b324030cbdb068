/* Decodes and encodes JPEGs on the card, checked against libjpeg. A failure is no error: the CPU
 * then does the work. */
#pragma once

#include "batch/codecs/codec.h"

/* Fails if --codec gpu is given, and the card has no codec. */
gboolean gc_card_codec_check(GcCodecChoice choice, GError **error);

/* A document's picture, upright and on the card. */
typedef struct {
  GcSource source;
  GcDocument *document;
  GcPage *fallback; /* decoded on the CPU, if the card has lost the pixels */
} GcCardPicture;

/* @picture must be zeroed. The caller sets the source's format. */
gboolean gc_card_decode(GcCardPicture *picture, GcDocument *document, GcCodecChoice choice);
void gc_card_picture_clear(GcCardPicture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcCardPicture, gc_card_picture_clear)

gboolean gc_card_may_encode(const GcWriter *writer, const GcPage *page);

/* Sets the writer's `encoded` to what @recipe makes of @source, which has @page's pixels. */
gboolean gc_card_encode(GcWriter *writer, const GcPage *page, GcSource *source,
                        const GcRecipe *recipe, const GcProgress *progress);
