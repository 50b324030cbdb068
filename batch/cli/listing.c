#include "batch/cli/listing.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "engine/engine.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

static void list_filter(const GcFilter *filter) {
  printf("%s: %s\n", filter->name, _(filter->blurb));
  for (int i = 0; i < filter->n_params; i++) {
    const GcParam *param = &filter->params[i];
    g_autofree char *allowed = gc_param_describe(param);
    g_autofree char *setting = g_strconcat(param->name, "=", param->default_text, NULL);

    printf("  %-20s %s\n  %-20s %s\n", setting, allowed, "", _(param->help));
  }
}

gboolean gc_list_filters(char *const *names, GError **error) {
  const char *gap = "";

  for (char *const *name = names; name && *name; name++) {
    if (!gc_filter_find(*name)) {
      g_autofree char *shown = gc_printable(*name), *hint = gc_suggest_filter(*name);

      return gc_fail(error, GC_ERROR_INPUT, _("there is no filter \"%s\". %s"), shown, hint);
    }
  }
  for (const GcFilter *const *filter = gc_filters; *filter; filter++) {
    if (!names || g_strv_contains((const char *const *)names, (*filter)->name)) {
      fputs(gap, stdout);
      list_filter(*filter);
      gap = "\n";
    }
  }
  return TRUE;
}
