/* A picture that a step names is decoded by the batch's program, in a process of its own. So no
 * codec is linked into GIMP, and none can crash it. */
#pragma once

#include "engine/base/readers.h"

G_BEGIN_DECLS

#define GC_DIRECT_PROGRAM "gimp-cuda-direct"

/* `gimp-cuda-direct samples FILE MOST-PIXELS` prints a GcPictureFile and then its pixels. After a
 * failure it prints the cause, and exits with one of these statuses. */
enum { GC_EXIT_BAD_PICTURE = 1, GC_EXIT_NO_PICTURE = 3 };

/* Takes ownership of @path. For a program that does not lie beside gimp-cuda-direct. */
void gc_picture_file_set_reader(char *path);

G_END_DECLS
