/* Runs a program for its output, and reads GIMP's version from that. */
#pragma once

#include <glib.h>

/* What a program prints, in English. NULL if it cannot be run or does not end. */
char *gc_capture_output(const char *program, const char *argument);

/* The version in what GIMP prints for --version, such as "3.0.4". NULL if there is none. */
char *gc_gimp_version_in(const char *output);

/* The name of that version's profile, such as "3.0". */
char *gc_gimp_series(const char *version);
