/* Users' text: numbers, names and positions, all independent of the locale. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GC_TEXT_MAX_BYTES ((gsize)8 << 20)

/* Counted in characters, from 1. */
typedef struct {
  int line, column;
} GcPosition;

/* Sets an input error that starts with the line and column of @at in @text, stores them in @where
 * unless it is NULL, and returns FALSE. */
gboolean gc_text_fail(GError **error, GcPosition *where, const char *text, const char *at,
                      const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Appends the shortest decimal that reads back as @number. */
void gc_text_append_number(GString *text, double number);

/* The one of the NULL-terminated @names that is most like @word, or NULL if none is close. */
const char *gc_text_nearest(const char *word, const char *const *names);

/* A menu's label without its mnemonic and its ellipsis. */
char *gc_text_plain_label(const char *label);

G_END_DECLS
