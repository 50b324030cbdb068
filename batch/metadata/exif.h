/* EXIF is edited without moving values, because many maker notes hold absolute offsets. */
#pragma once

#include "batch/metadata/edit.h"
#include "batch/metadata/ifd.h"

G_BEGIN_DECLS

#define GC_EXIF_PREFIX "Exif\0"

/* NULL if @exif is damaged. Its maker note was written for the offset @note_at. */
GBytes *gc_exif_edit(GBytes *exif, guint64 note_at, const GcEdit *edit);

/* @exif is the first directory. NULL if there is no maker note. */
GcTag *gc_exif_maker_note(const GcIfd *exif);

/* A camera that is set to Adobe RGB marks its files as the DCF standard says, without a profile. */
gboolean gc_exif_says_adobe_rgb(const GcIfd *exif);

/* A new block. A maker note keeps its offset, if it then ends within a JPEG's segment. */
GBytes *gc_exif_new(GcIfd *tags, gboolean big_endian);
GBytes *gc_exif_new_turned(int orientation);

/* Fits @exif into @size bytes by dropping unused bytes, and then the longest tags. */
GBytes *gc_exif_shortened(GBytes *exif, gsize size);

/* An EXIF block from its TIFF header on. Some writers put GC_EXIF_PREFIX before it. */
GBytes *gc_exif_without_prefix(GBytes *bytes);

/* HEIF and JPEG XL start EXIF with the offset of its TIFF header. */
GBytes *gc_exif_from_box(GBytes *box);
GBytes *gc_exif_to_box(GBytes *exif);

G_END_DECLS
