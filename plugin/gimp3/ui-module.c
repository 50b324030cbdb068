/* The entry of gimp-cuda-ui.so for GIMP 3, and the one symbol that it exports. */
#include "plugin/common/windows.h"
#include "plugin/gimp3/dispatch.h"

__attribute__((visibility("default"))) GimpValueArray *
gc_dispatch_with_windows(const GcGimpCall *gimp_call) {
  return gc_dispatch(&gc_windows, gimp_call);
}
