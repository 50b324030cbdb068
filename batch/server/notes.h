/* What the user should know about a file that was done. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A loss: the output lacks something that the input has, and no filter asked for that. */
typedef enum { GC_NOTE_CHANGE, GC_NOTE_LOSS } GcNoteKind;

typedef struct {
  GPtrArray *texts;
  const char *loss; /* the first text that reports a loss, or NULL */
} GcNotes;

GcNotes *gc_notes_new(void);
void gc_notes_free(GcNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcNotes, gc_notes_free)

/* Adds a note, unless the same text is already there. */
void gc_note(GcNotes *notes, GcNoteKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

GStrv gc_notes_to_list(const GcNotes *notes);

G_END_DECLS
