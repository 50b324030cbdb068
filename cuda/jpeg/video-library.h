/* nvJPEG asks the driver's video library about the hardware decoder whenever it starts, which takes
 * 0.3 s, and has no flag against that. But it does without where that library is not installed. */
#pragma once

/* From now on, dlopen() finds no video library in this process. */
void gc_video_library_hide(void);
