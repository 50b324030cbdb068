/* Named recipes and last-used values, stored as versioned files. @folder is the "gimp-cuda"
 * folder of a GIMP profile.
 *
 * Files are written atomically. An unreadable file is never overwritten or removed. */
#pragma once

#include "engine/job/recipe.h"

G_BEGIN_DECLS

#define GC_PRESET_VERSION 1

/* Reads the bytes of a stored file. */
GcRecipe *gc_preset_parse(const char *bytes, gsize length, GError **error);

/* The recipe of a preset that comes with gimp-cuda. NULL if @name is none, or is the user's own. */
const char *gc_preset_supplied(const char *folder, const char *name);

/* Any UTF-8 text but "" is a name. An unknown name is an error that suggests the nearest. */
GcRecipe *gc_preset_load(const char *folder, const char *name, GError **error);

/* Replaces a preset of that name, unless it is damaged or of a later version. */
gboolean gc_preset_save(const char *folder, const char *name, const GcRecipe *recipe,
                        GError **error);

/* A file that cannot be read leaves the list, but is kept with ".damaged" after its name. */
gboolean gc_preset_delete(const char *folder, const char *name, GError **error);

/* The names in the user's sorting order, those of unreadable files too, and then the supplied ones.
 * Never NULL. */
GStrv gc_preset_list(const char *folder);

/* What @procedure last ran with. NULL, without an error, if nothing is stored. */
GcRecipe *gc_last_values_load(const char *folder, const char *procedure, GError **error);

/* Sets a damaged file aside as gc_preset_delete() does. Fails if it is of a later version. */
gboolean gc_last_values_save(const char *folder, const char *procedure, const GcRecipe *recipe,
                             GError **error);

G_END_DECLS
