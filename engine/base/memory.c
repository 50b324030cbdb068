#include "engine/base/memory.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *gc_try_malloc_large(size_t bytes) {
  char *memory = g_try_malloc(bytes);
  const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

  if (memory && bytes >= skipped + HUGE_PAGE)
    madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return memory;
}
