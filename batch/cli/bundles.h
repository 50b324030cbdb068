/* The doctor's look at GIMPs that bring their own libraries: Flatpak, Snap and AppImage. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Says what can work in each that it finds. They are a problem unless there @is_native GIMP. */
void gc_check_bundles(gboolean is_native);

G_END_DECLS
