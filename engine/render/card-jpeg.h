/* The client's side of the messages for JPEG files. renderer.h says what each does. */
#pragma once

#include "engine/render/dispatcher.h"
#include "engine/wire/jpeg.h"

G_BEGIN_DECLS

gboolean gc_card_jpeg_decode(GcDispatcher *dispatcher, int fd, const GcJpegInput *input,
                             guint64 generation, GError **error);

/* Call either straight after a job that kept its result. */
gboolean gc_card_reuse_result(GcDispatcher *dispatcher, guint64 generation, GError **error);
GBytes *gc_card_jpeg_encode(GcDispatcher *dispatcher, const GcJpegOutput *output, GError **error);

G_END_DECLS
