/* The doctor's look at GIMPs that bring their own libraries: Flatpak, Snap and AppImage. */
#pragma once

#include <glib.h>

/* Reports what each one lacks, which is a problem unless there is a native GIMP. Returns whether
 * there is one that can load the plug-in. */
gboolean gc_check_sandboxes(gboolean has_native);
