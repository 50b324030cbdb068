#include "engine/settings/memory-mode.h"

#include "engine/settings/verdict.h"

#include <glib/gi18n-lib.h>

gboolean gc_memory_mode_is_held_explicit(void) {
  const char *text = g_getenv(GC_ENV_MEMORY);

  return text && g_ascii_strcasecmp(text, gc_memory_names[GC_MEMORY_EXPLICIT]) == 0;
}

GcMemoryMode gc_memory_mode_choose(GcMemoryMode setting, const GcUnified *unified) {
  if (unified->support == GC_UNIFIED_LIMITED && setting == GC_MEMORY_UNIFIED)
    return setting;
  if (unified->support != GC_UNIFIED_SUPPORTED)
    return GC_MEMORY_EXPLICIT;
  if (setting != GC_MEMORY_AUTO)
    return setting;
  return gc_verdict_load(unified->card, NULL) == GC_VERDICT_PASSED ? GC_MEMORY_UNIFIED
                                                                   : GC_MEMORY_EXPLICIT;
}

char *gc_memory_mode_explain_failure(const char *message) {
  return g_strdup_printf(_("while unified memory was in use, the GPU failed: %s"), message);
}

static char *explain_verdict(GcVerdict verdict, const char *detail) {
  switch (verdict) {
  case GC_VERDICT_UNFINISHED:
    return g_strdup(_("the check of unified memory has not finished"));
  case GC_VERDICT_PASSED:
    return g_strdup(_("unified memory passed its check on this card"));
  case GC_VERDICT_DIFFERS:
    return g_strdup_printf(_("unified memory gave other results in its check: %s"), detail);
  case GC_VERDICT_SLOWER:
    return g_strdup_printf(_("unified memory took %s times as long in its check"), detail);
  case GC_VERDICT_TIMED_OUT:
    return g_strdup(_("the check of unified memory took too long"));
  case GC_VERDICT_FAILED:
    return gc_memory_mode_explain_failure(detail);
  default:
    return g_strdup(_("unified memory has not been checked on this card yet"));
  }
}

char *gc_memory_mode_explain(GcMemoryMode setting, const GcUnified *unified) {
  g_autofree char *detail = NULL;

  if (setting == GC_MEMORY_EXPLICIT || unified->support == GC_UNIFIED_SWITCHED_OFF)
    return g_strdup(_("the memory mode is set to explicit"));
  if (unified->support == GC_UNIFIED_NOT_BUILT)
    return g_strdup(_("built without unified memory"));
  if (unified->support == GC_UNIFIED_NOT_ON_CARD)
    return g_strdup(_("this card has no unified memory"));
  if (unified->support == GC_UNIFIED_LIMITED && setting == GC_MEMORY_AUTO)
    return g_strdup(_("this system has only a limited, slow kind of unified memory"));

  GcVerdict verdict = gc_verdict_load(unified->card, &detail);
  if (setting == GC_MEMORY_AUTO)
    return explain_verdict(verdict, detail);
  if (verdict == GC_VERDICT_FAILED)
    return g_strdup_printf(_("the memory mode is set to unified, which has failed before: %s"),
                           detail);
  return g_strdup(_("the memory mode is set to unified"));
}
