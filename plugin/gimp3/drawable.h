/* What GIMP 3's drawables offer beyond plugin/common/drawable.h. */
#pragma once

#include "plugin/common/drawable.h"

/* FALSE if the image's tone curve is one that the engine can only come near, such as a table. */
gboolean gc_drawable_follows_curve(const GcDrawable *drawable);
