#include "engine/kernel-text/forms.h"

#include <glib/gi18n-lib.h>

static gboolean skip_string(GcScan *scan) {
  const char *p = scan->at;

  if (*p == '"')
    for (p++; *p && *p != '"';)
      p += *p == '\\' && p[1] ? 2 : 1;
  if (*p != '"')
    return gc_scan_refuse(scan, scan->at, _("a text in double quotes must start here"));
  scan->at = p + 1;
  return TRUE;
}

/* Reads one `"key": value`. Only strings and null are skipped: other values may matter. */
static gboolean read_member(GcScan *scan, GcKernel **kernel, double *divisor) {
  const char *key = scan->at;

  if (!skip_string(scan))
    return FALSE;
  if (gc_scan_skip(scan, GC_SPACE) != ':')
    return gc_scan_refuse(scan, scan->at, _("'%c' is missing before this"), ':');
  scan->at++;
  if (gc_scan_skip(scan, GC_SPACE) == '[' && !*kernel) {
    *kernel = gc_kernel_read_brackets(scan);
    return *kernel != NULL;
  }
  if (g_str_has_prefix(key, "\"divisor\""))
    return gc_scan_cell(scan, GC_NUMBER_PLAIN, divisor) &&
           (*divisor != 0 || gc_scan_refuse(scan, key, _("this divides by zero")));
  if (*scan->at == '"') {
    const char *number_end = gc_scan_number_end(scan->at + 1, GC_NUMBER_PLAIN);

    if (!number_end || *number_end != '"')
      return skip_string(scan);
  }
  if (gc_scan_take(scan, "null"))
    return TRUE;
  return gc_scan_refuse(scan, key,
                        _("only one matrix, a \"divisor\" and texts are read from a JSON object; "
                          "remove this member"));
}

GcKernel *gc_kernel_read_object(GcScan *scan) {
  const char *opener = scan->at++;
  g_autoptr(GcKernel) kernel = NULL;
  double divisor = 0;

  while (gc_scan_skip(scan, GC_SPACE ",") == '"')
    if (!read_member(scan, &kernel, &divisor))
      return NULL;
  if (!gc_kernel_close_bracket(scan, opener))
    return NULL;
  if (!kernel)
    return gc_scan_fail(scan, opener, _("the kernel has no weights"));
  kernel->has_divisor = divisor != 0;
  kernel->divisor = divisor;
  return g_steal_pointer(&kernel);
}
