#include "batch/server/notes.h"

#include "batch/plan/files.h"

GcNotes *gc_notes_new(void) {
  GcNotes *notes = g_new(GcNotes, 1);

  *notes = (GcNotes){.texts = g_ptr_array_new_with_free_func(g_free)};
  return notes;
}

void gc_notes_free(GcNotes *notes) {
  g_ptr_array_unref(notes->texts);
  g_free(notes);
}

void gc_note(GcNotes *notes, GcNoteKind kind, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *raw = g_strdup_vprintf(format, args);
  va_end(args);

  /* A note may quote the file. */
  g_autofree char *text = gc_printable(raw);
  guint index = 0;

  if (!g_ptr_array_find_with_equal_func(notes->texts, text, g_str_equal, &index)) {
    index = notes->texts->len;
    g_ptr_array_add(notes->texts, g_steal_pointer(&text));
  }
  if (kind == GC_NOTE_LOSS && !notes->loss)
    notes->loss = notes->texts->pdata[index];
}

GStrv gc_notes_to_list(const GcNotes *notes) {
  GStrv list = g_new0(char *, notes->texts->len + 1);

  for (guint i = 0; i < notes->texts->len; i++)
    list[i] = g_strdup(notes->texts->pdata[i]);
  return list;
}
