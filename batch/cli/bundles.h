/* The doctor's look at GIMPs that bring their own libraries: Flatpak, Snap and AppImage. */
#pragma once

#include <glib.h>

/* Reports what can work in each bundle. A bundle is a problem unless there is a native GIMP. */
void gc_check_bundles(gboolean has_native);
