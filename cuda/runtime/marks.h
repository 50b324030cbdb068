/* Timing by the card's own clock. Marks are CUDA events in an array, and come in pairs. */
#pragma once

#include "cuda/runtime/device.h"

GArray *gc_marks_new(void);

/* The card notes the time when @stream has done all that is queued on it now. */
gboolean gc_marks_add(GArray *marks, cudaStream_t stream, GError **error);

/* Adds up the time within each pair, and empties @marks. The card must have passed them all. */
gboolean gc_marks_take_time(GArray *marks, float *ms, GError **error);
