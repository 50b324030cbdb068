/* What the user should know about a file that was done. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A loss is of something that the input has, that the output lacks, and that no filter asked for.
 */
typedef enum { GC_NOTE_CHANGE, GC_NOTE_LOSS } GcNoteKind;

typedef struct {
  GPtrArray *texts;
  const char *loss; /* the first of them that tells of one, or NULL */
} GcNotes;

GcNotes *gc_notes_new(void);
void gc_notes_free(GcNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcNotes, gc_notes_free)

/* What has been said once, as of another page, is not said again. */
void gc_note(GcNotes *notes, GcNoteKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A floating array of strings. */
GStrv gc_notes_to_list(const GcNotes *notes);

G_END_DECLS
