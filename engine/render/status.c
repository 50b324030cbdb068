#include "engine/render/status.h"

void gc_status_free(GcStatus *status) {
  if (!status)
    return;
  g_free(status->device);
  g_free(status->driver);
  g_free(status->memory);
  g_free(status->memory_reason);
  g_free(status->modes);
  g_free(status->reason);
  g_free(status->advice);
  g_free(status);
}
