/* gimp-cuda-batch --doctor: why the plug-in is not in GIMP's menu, or does not use the GPU. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Prints each finding and its remedy. TRUE if the filters work, be it on the CPU. @program is
 * gimp-console, or NULL to look for it. */
gboolean gc_doctor(const char *program);

G_END_DECLS
