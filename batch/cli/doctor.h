/* gimp-cuda-batch --doctor: why the plug-in is not in GIMP's menu, or does not use the GPU. */
#pragma once

#include <glib.h>

/* Prints each finding and its remedy. TRUE if the filters work, be it on the CPU. @program is
 * gimp-console, or NULL to look for it. */
gboolean gc_doctor(const char *program);

/* --self-test: prints whether the installed worker agrees with the CPU on each filter. FALSE if it
 * does not, or if there is no GPU. */
gboolean gc_doctor_self_test(void);
