#include "engine/job/hints.h"

#include "engine/base/text.h"
#include "engine/filters/registry.h"

#include <glib/gi18n-lib.h>

typedef struct {
  GStrvBuilder *names, *spellings;
} Candidates;

/* Each name has this many spellings: itself, and its label in English and translated. */
enum { SPELLINGS = 3 };

static void add_candidate(const Candidates *candidates, const char *name, const char *label) {
  g_autofree char *english = gc_text_plain_label(label), *local = gc_text_plain_label(_(label));

  g_strv_builder_add(candidates->names, name);
  g_strv_builder_add(candidates->spellings, name);
  g_strv_builder_add(candidates->spellings, english);
  g_strv_builder_add(candidates->spellings, local);
}

/* Frees @candidates. */
static char *make_hint(const Candidates *candidates, const char *word) {
  g_auto(GStrv) names = g_strv_builder_end(candidates->names);
  g_auto(GStrv) spellings = g_strv_builder_end(candidates->spellings);
  const char *nearest = gc_text_nearest(word, (const char *const *)spellings);

  g_strv_builder_unref(candidates->names);
  g_strv_builder_unref(candidates->spellings);
  for (int i = 0; spellings[i]; i++)
    if (spellings[i] == nearest)
      return g_strdup_printf(_("Did you mean \"%s\"?"), names[i / SPELLINGS]);

  g_autofree char *list = g_strjoinv(", ", names);

  return g_strdup_printf(_("The choices are: %s"), list);
}

char *gc_suggest_filter(const char *word) {
  const Candidates candidates = {g_strv_builder_new(), g_strv_builder_new()};

  for (const GcFilter *const *filter = gc_filters; *filter; filter++)
    add_candidate(&candidates, (*filter)->name, (*filter)->label);
  return make_hint(&candidates, word);
}

char *gc_suggest_param(const GcFilter *filter, const char *word) {
  const Candidates candidates = {g_strv_builder_new(), g_strv_builder_new()};

  for (int i = 0; i < filter->n_params; i++)
    add_candidate(&candidates, filter->params[i].name, filter->params[i].label);
  return make_hint(&candidates, word);
}
