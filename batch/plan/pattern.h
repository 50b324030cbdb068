/* The pattern of --name: text with fields such as {stem}, and {{ or }} for a brace. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* When a picture was taken, by its camera's clock. Both are 0 if that is not known. */
typedef struct {
  int day; /* as in 20260131 */
  int millisecond;
} GcMoment;

typedef struct {
  const char *stem, *extension;
  int width, height, size;
  GcMoment taken;
  int number, digits;
} GcNameFields;

typedef enum { GC_NAME_SIDES, GC_NAME_SIZE, GC_NAME_MOMENT, GC_NAME_NUMBER } GcNameField;

/* An input error unless the fields are known, and the name stays in the output folder. */
gboolean gc_pattern_check(const char *pattern, GError **error);

/* @pattern may be NULL. */
gboolean gc_pattern_has(const char *pattern, GcNameField field);

/* @pattern must have been checked. NULL if the fields make a name that leaves the folder. */
char *gc_pattern_expand(const char *pattern, const GcNameFields *fields);

G_END_DECLS
