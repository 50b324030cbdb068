/* When a JPEG is decoded or encoded on the card, and the checks that hold that to libjpeg. Whatever
 * goes wrong there is no error: the CPU then does that part. */
#pragma once

#include "batch/codecs/codec.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* Fails if the job demands the card's codec, and there is none. */
gboolean gc_card_codec_check(GcCodecChoice choice, GError **error);

/* A document's picture, upright and on the card. */
typedef struct {
  GcSource source;
  GcDocument *document;
  GcPage *lost; /* decoded on the CPU after all, because the card has lost it */
} GcCardPicture;

/* For a picture of all zeros. The caller sets the source's format. */
gboolean gc_card_decode(GcCardPicture *picture, GcDocument *document, GcCodecChoice choice);
void gc_card_picture_clear(GcCardPicture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcCardPicture, gc_card_picture_clear)

/* Whether gc_card_encode() is worth trying for @page as it is. */
gboolean gc_card_may_encode(const GcWriter *writer, const GcPage *page);

/* Sets the writer's `encoded` to what @recipe makes of @source, which has @page's pixels. */
gboolean gc_card_encode(GcWriter *writer, const GcPage *page, GcSource *source,
                        const GcRecipe *recipe, const GcProgress *progress);

G_END_DECLS
