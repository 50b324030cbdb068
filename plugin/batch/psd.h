/* GIMP opens a PSD that is cut short without a word, and fills in what is missing. */
#pragma once

#include <glib.h>

/* Whether the file is as long as its sections say. */
gboolean gc_psd_is_whole(const char *path);
