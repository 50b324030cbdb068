/* Where the user's files are: GIMP's profiles, and the one folder of presets and settings. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A file in the user's profile of GIMP @version, which is "2.10", "3.0", "3.2" or the like. */
char *gc_gimp_profile_file(const char *version, const char *name);

/* The GIMP 3 versions that have a profile, the latest first. */
GStrv gc_gimp3_profiles(void);

/* A file in the folder that every GIMP, the operations and the batch share. That is "gimp-cuda" in
 * GIMP 2.10's profile, or in the user's configuration folder for someone who began without one. */
char *gc_user_file(const char *name);

G_END_DECLS
