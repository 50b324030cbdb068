/* One input as an image in GIMP: loading it, and the notes on what had to change.
 * For a batch's own GIMP only, as it changes that GIMP's state and deletes all of its images. */
#pragma once

#include "batch/plan/formats.h"
#include "batch/server/notes.h"
#include "plugin/common/libgimp.h"

typedef struct {
  GcObject image;
  const GcFileFormat *format; /* NULL if it is unknown to us */
  GimpMetadata *tags;         /* may be NULL */
  GcNotes *notes;             /* the caller's */
} GcPicture;

/* Loads the file upright, in RGB or grey. */
gboolean gc_picture_load(GcPicture *picture, const char *path, GError **error);
void gc_picture_clear(GcPicture *picture);

/* Removes other programs' parasites, which may hold a GPS position. */
void gc_picture_detach_unknown(const GcPicture *picture);

/* Added to a linear GimpPrecision, gives the non-linear one of the same depth. */
enum { GC_TO_NON_LINEAR = GIMP_PRECISION_U8_NON_LINEAR - GIMP_PRECISION_U8_LINEAR };

gboolean gc_precision_is_linear(GimpPrecision precision);

/* Sets an error from the last PDB call, after @what, and returns FALSE. */
gboolean gc_fail_in_pdb(GError **error, const char *what);
