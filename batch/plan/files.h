/* Paths: where they lead, the profile and scratch folders, and how a message shows them. */
#pragma once

#include "engine/engine.h"

G_BEGIN_DECLS

/* Whether both exist and are one file or folder. */
gboolean gc_same_file(const char *a, const char *b);

/* @path made absolute, with the links among its folders followed as far as those exist. */
char *gc_path_resolve(const char *path);

/* A new private folder for temporary files, and its removal with the files in it. */
char *gc_scratch_new(GError **error);
void gc_scratch_remove(const char *scratch);

/* @text as valid UTF-8 on one line, without the control characters that a terminal would obey. */
char *gc_printable(const char *text);

/* Sets an error of the form "@what path: cause" from errno, and returns FALSE. @what has one %s. */
gboolean gc_fail_on_file(GError **error, const char *what, const char *path) G_GNUC_PRINTF(2, 0);

gboolean gc_exists_in(const char *folder, const char *name);

/* The XMP file beside @path, as darktable or Lightroom names it. NULL if there is none. */
char *gc_find_sidecar(const char *path);

/* Finds a program of the plug-in's folder: the user's own, one beside this, or the system's. */
char *gc_find_program(const char *name);

/* For a program that lies in the plug-in's folder, as the translations do. */
void gc_set_up_helper_language(void);

G_END_DECLS
