/* What a task does to a page, so that its metadata can *follow*: be updated to match. */
#pragma once

#include "batch/picture/page.h"
#include "batch/plan/output-options.h"
#include "batch/server/notes.h"

G_BEGIN_DECLS

typedef struct {
  const GcGeometry *geometry;
  const GcRecipe *recipe; /* which gave that geometry; may be NULL */
  gboolean new_pixels;    /* FALSE if the pixels are copied, and so do not move */
  GcDepth depth;          /* GC_DEPTH_OWN unless it changes */
  gboolean new_bands;     /* a palette, CMYK or Lab becomes RGB, or alpha is added */
  gboolean to_srgb;       /* from other colours */
  gboolean strip, strip_gps;
  gboolean keeps_attachments; /* on request, or if the pixels are copied */
  /* Set by gc_metadata_follow() for the attachments that it leaves out. */
  gboolean drops_pictures, drops_video;
  GcNotes *notes;
} GcEdit;

/* Notes that @what is left out, since it could not follow the geometry. */
void gc_edit_note_stale(const GcEdit *edit, const char *what);

G_END_DECLS
