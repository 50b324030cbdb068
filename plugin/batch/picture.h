/* One input as an image in GIMP: loading it, and what becomes of its layers and pages.
 * For a batch's own GIMP only, as it changes that GIMP's state and deletes all of its images. */
#pragma once

#include "batch/sniff.h"
#include "engine/histogram.h"
#include "engine/recipe.h"

#include <libgimp/gimp.h>

G_BEGIN_DECLS

typedef struct {
  gint32 image;
  const GcFileFormat *format; /* NULL if it is unknown to us */
  GcSniff sniff;
  GimpMetadata *tags; /* may be NULL */
  const char *loss;   /* the last of the notes that tell of one */
  GPtrArray *notes;   /* the caller's, for what the user should know */
} GcPicture;

/* Loads it upright, in RGB or grey, with the alpha channel that the file has. */
gboolean gc_picture_load(GcPicture *picture, const char *path, GError **error);
void gc_picture_clear(GcPicture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcPicture, gc_picture_clear)

/* Merges layers that @target cannot hold. Pages that it cannot hold are an error. */
gboolean gc_picture_arrange(GcPicture *picture, const GcFileFormat *target, GError **error);

/* Filters every layer or page by itself. */
gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, GError **error);

/* Of the visible layers together, or of the first page. */
GcHistogram *gc_picture_histogram(GcPicture *picture, int bins, GError **error);

/* The layers outside groups, top first, in an array of gint32. */
GArray *gc_picture_layers(const GcPicture *picture);

/* A loss is of something that the input has, that the output lacks, and that no filter asked for.
 */
typedef enum { GC_NOTE_CHANGE, GC_NOTE_LOSS } GcNoteKind;

void gc_picture_note(GcPicture *picture, GcNoteKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The value of an image parasite, or NULL. */
GBytes *gc_picture_parasite(const GcPicture *picture, const char *name);

/* Sets a parasite of the whole GIMP, which is where loaders and savers keep their preferences. */
void gc_set_preference(const char *name, const char *text);

/* Sets an error from the last PDB call, after @what, and returns FALSE. */
gboolean gc_fail_in_pdb(GError **error, const char *what);

G_END_DECLS
