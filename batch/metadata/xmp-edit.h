/* Makes XMP match the result. */
#pragma once

#include "batch/metadata/edit.h"
#include "batch/metadata/xmp.h"

G_BEGIN_DECLS

#define GC_XMP_BASIC "http://ns.adobe.com/xap/1.0/"
#define GC_XMP_PHOTOSHOP "http://ns.adobe.com/photoshop/1.0/"
#define GC_XMP_TIFF "http://ns.adobe.com/tiff/1.0/"
#define GC_XMP_EXIF "http://ns.adobe.com/exif/1.0/"

/* NULL if @packet is damaged. A packet that needs no change keeps its bytes. */
GBytes *gc_xmp_edit(GBytes *packet, const GcEdit *edit);

/* 0 if @packet is NULL or states none. */
int gc_xmp_orientation(GBytes *packet);

/* Sizes, regions and a panorama's area, for a page that moves. */
void gc_xmp_follow_geometry(GcXmp *xmp, const GcEdit *edit);

G_END_DECLS
