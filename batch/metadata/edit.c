#include "batch/metadata/edit.h"

#include <glib/gi18n-lib.h>

void gc_edit_note_stale(const GcEdit *edit, const char *what) {
  gc_note(edit->notes, GC_NOTE_LOSS, _("left out its %s, which would no longer fit the picture"),
          what);
}
