/* Finds pictures inside metadata by their own signatures, whatever points to them. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The next JPEG from *@start on. If it is cut short, it ends where its data stop making sense. */
gboolean gc_find_jpeg(const guint8 *data, gsize size, gsize *start, gsize *end);

/* Whether a picture or a video starts anywhere in @bytes, bare or in base64. */
gboolean gc_holds_picture(GBytes *bytes);

/* The bytes that are neither padding nor text, and so could be samples without a header. */
gsize gc_count_opaque_bytes(GBytes *bytes);

G_END_DECLS
