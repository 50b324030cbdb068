/* One input as an image in GIMP: loading it, and the notes on what had to change.
 * For a batch's own GIMP only, as it changes that GIMP's state and deletes all of its images. */
#pragma once

#include "batch/plan/formats.h"
#include "batch/server/notes.h"
#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

typedef struct {
  GcObject image;
  const GcFileFormat *format; /* NULL if it is unknown to us */
  GimpMetadata *tags;         /* may be NULL */
  GcNotes *notes;             /* the caller's */
} GcPicture;

/* Loads it upright, in RGB or grey. */
gboolean gc_picture_load(GcPicture *picture, const char *path, GError **error);
void gc_picture_clear(GcPicture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPicture, gc_picture_clear)

/* The value of an image parasite, or NULL. */
GBytes *gc_picture_parasite(const GcPicture *picture, const char *name);

/* Other programs keep what they like in parasites, which may tell the place. */
void gc_picture_detach_unknown(const GcPicture *picture);

gboolean gc_precision_is_linear(GimpPrecision precision);

/* Sets an error from the last PDB call, after @what, and returns FALSE. */
gboolean gc_fail_in_pdb(GError **error, const char *what);

G_END_DECLS
