/* The menu icons, which are SVG files in the folder "icons" beside the program. */
#pragma once

#include <glib.h>

/* Works only during GIMP's query, after the procedure has been installed. An entry whose icon is
 * missing keeps GIMP's default. */
void gc_icon_register(const char *procedure_name, const char *icon_name);
