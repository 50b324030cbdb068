/* Pages as libvips's images, for the formats and the operations that it provides. */
#pragma once

#include "batch/codecs/codec.h"

#include <vips/vips.h>

G_BEGIN_DECLS

/* Only later versions of libvips define these for its own types. */
typedef VipsImage GcImage;
typedef VipsRegion GcRegion;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcImage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcRegion, g_object_unref)

gboolean gc_vips_start(const char *program, GError **error);

/* @loader is a name such as "jpegload_source". */
gboolean gc_vips_recognises(const char *loader, const GcDocument *document);

/* Sets an error from libvips's, with gc_fail_to_decode() or gc_fail_to_encode(). */
gboolean gc_vips_fail(gboolean (*fail)(GError **error, const char *cause), GError **error);

/* Fills @page from the rows of @image from @top on. Both have one pixel format. */
gboolean gc_vips_read(VipsImage *image, int top, GcPage *page, GError **error);

/* A copy of a page with its pixels, as viewers show it. */
GcPage *gc_document_decode_upright(GcDocument *document, int index, GError **error);

/* Turns the pixels of a page whose size is already the upright one. */
gboolean gc_vips_turn(GcPage *page, int orientation, GError **error);

G_END_DECLS
