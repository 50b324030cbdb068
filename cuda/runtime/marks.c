#include "cuda/runtime/marks.h"

GArray *gc_marks_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(cudaEvent_t));
}

gboolean gc_marks_add(GArray *marks, cudaStream_t stream, GError **error) {
  cudaEvent_t event = NULL;

  if (!GC_CUDA(error, cudaEventCreateWithFlags, &event, cudaEventDefault))
    return FALSE;
  g_array_append_vals(marks, &event, 1);
  return GC_CUDA(error, cudaEventRecord, event, stream);
}

gboolean gc_marks_take_time(GArray *marks, float *ms, GError **error) {
  const cudaEvent_t *events = (const cudaEvent_t *)marks->data;

  *ms = 0;
  for (guint i = 0; i + 1 < marks->len; i += 2) {
    float pair_ms = 0;

    if (!GC_CUDA(error, cudaEventElapsedTime, &pair_ms, events[i], events[i + 1]))
      return FALSE;
    *ms += pair_ms;
  }
  for (guint i = 0; i < marks->len; i++)
    if (!GC_CUDA(error, cudaEventDestroy, events[i]))
      return FALSE;
  g_array_set_size(marks, 0);
  return TRUE;
}
