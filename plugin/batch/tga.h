/* Writes TGA, because GIMP's own saver needs a display even when it shows no dialog. */
#pragma once

#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

/* @layer has 8 bits a sample. */
gboolean gc_tga_write(GcObject layer, const char *path, GError **error);

G_END_DECLS
