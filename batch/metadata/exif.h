/* The little that a batch reads in EXIF, XMP and IPTC, and the little that it changes there. */
#pragma once

#include "batch/metadata/ifd.h"
#include "batch/picture/page.h"

G_BEGIN_DECLS

#define GC_EXIF_PREFIX "Exif\0"

/* Fills in the orientation and the resolution where the format left them to the metadata. */
void gc_metadata_read(GcPage *page);

/* Makes the description that of the page turned upright, without the old picture's thumbnail. */
void gc_metadata_make_upright(GcPage *page);

/* Makes the description of an upright page that of one resized or cropped. */
void gc_metadata_set_size(GcPage *page, int width, int height);

/* The tag with which a camera marks Adobe RGB, below EXIF's own directory. NULL if there is none.
 */
const GcTag *gc_exif_adobe_rgb_mark(const GcIfd *photo);

/* Corrects what the tags say of the colours, for a page that becomes sRGB. */
void gc_metadata_say_srgb(GcPage *page);

/* Without the properties whose @names, a regular expression with no groups of its own, match. */
GBytes *gc_xmp_without(GBytes *xmp, const char *names);

/* For --strip. */
void gc_metadata_strip(GcPage *page);

/* Takes out of the XMP whatever points to a gain map or a video after the picture. */
void gc_metadata_forget_attachments(GcPage *page);

/* An EXIF block from its TIFF header on. Some writers put GC_EXIF_PREFIX before it. */
GBytes *gc_exif_without_prefix(GBytes *bytes);

/* HEIF and JPEG XL start EXIF with the offset of its TIFF header. */
GBytes *gc_exif_from_box(GBytes *box);

/* Without the zeros that formats add at the end. */
GBytes *gc_bytes_unpadded(GBytes *bytes);

G_END_DECLS
