/* Most of nvJPEG's start, 0.3 s, is a search for the hardware decoder through the driver's video
 * library. No flag turns the search off, but nvJPEG skips it if that library is missing. */
#pragma once

/* From now on, dlopen() finds no video library in this process. */
void gc_video_library_hide(void);
