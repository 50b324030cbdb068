/* Reads XPM, because GIMP's own loader crashes without a display. */
#pragma once

#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

/* A new image, or GC_NO_OBJECT. */
GcObject gc_xpm_load(const char *path, GError **error);

G_END_DECLS
