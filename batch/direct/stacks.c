#include "batch/direct/stacks.h"

#include "batch/direct/load.h"
#include "batch/direct/source.h"
#include "batch/picture/bands.h"

#include <glib/gi18n-lib.h>

struct GcStacks {
  const GcFilePlan *plan;
  GHashTable *members, *stacks; /* by key_of(); by first member and band */
  /* All stacks share one open slice. */
  GcDocument *document;
  GcPage *slice;
  GcPageSource source;
};

typedef struct {
  GcStack stack;
  GcStacks *owner;
  const GArray *members;
  int extra;
} Stack;

static char *key_of(const GcPage *page, int index) {
  return g_strdup_printf("%d %d %d %d %d %d %d %d", page->series ? page->series : -index - 1,
                         page->kind, page->bits, page->model, page->alpha, page->extra_bands,
                         page->meaning, page->has_no_data);
}

static void stack_free(gpointer data) {
  g_clear_pointer(&((Stack *)data)->stack.measurements, g_ptr_array_unref);
  g_free(data);
}

GcStacks *gc_stacks_new(const GcFilePlan *plan) {
  GcStacks *stacks = g_new(GcStacks, 1);

  *stacks =
      (GcStacks){.plan = plan,
                 .members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)g_array_unref),
                 .stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, stack_free)};
  for (int i = 0; i < (int)plan->pages->len; i++) {
    g_autofree char *key = key_of(plan->pages->pdata[i], i);

    if (!g_hash_table_contains(stacks->members, key))
      g_hash_table_insert(stacks->members, g_strdup(key), g_array_new(FALSE, FALSE, sizeof(int)));
    g_array_append_val(g_hash_table_lookup(stacks->members, key), i);
  }
  return stacks;
}

static void close_slice(GcStacks *stacks) {
  gc_page_source_clear(&stacks->source);
  g_clear_pointer(&stacks->slice, gc_page_free);
}

void gc_stacks_free(GcStacks *stacks) {
  close_slice(stacks);
  g_clear_pointer(&stacks->document, gc_document_free);
  g_hash_table_unref(stacks->stacks);
  g_hash_table_unref(stacks->members);
  g_free(stacks);
}

const GArray *gc_stacks_members(GcStacks *stacks, int index) {
  g_autofree char *key = key_of(stacks->plan->pages->pdata[index], index);

  return g_hash_table_lookup(stacks->members, key);
}

static GcSource *open_slice(GcStack *base, int index, GError **error) {
  const Stack *stack = (const Stack *)base;
  GcStacks *owner = stack->owner;
  const GcFilePlan *plan = owner->plan;
  const int member = g_array_index(stack->members, int, index);
  const int *size = ((const GcPage *)plan->pages->pdata[member])->geometry.stored;

  gc_file_request_stage(_("filtering"), 0, (double)size[0] * size[1]);
  close_slice(owner);
  if (index == 0) {
    g_clear_pointer(&owner->document, gc_document_free);
    owner->document = gc_reopen_source(plan, error);
  }

  g_autoptr(GcPage) page =
      owner->document ? gc_load_page(plan, owner->document, member, 1, error) : NULL;

  owner->slice = page && page->extra_bands > 0 ? gc_page_extract(page, stack->extra, error)
                                               : g_steal_pointer(&page);
  if (!owner->slice ||
      !gc_page_source_init(&owner->source, owner->slice, plan->recipe, NULL, error))
    return NULL;
  return owner->source.source;
}

GcStack *gc_stacks_find(GcStacks *stacks, int index, int extra) {
  const GArray *members = gc_stacks_members(stacks, index);

  if (members->len < 2)
    return NULL;

  g_autofree char *key = g_strdup_printf("%d %d", g_array_index(members, int, 0), extra);

  if (!g_hash_table_contains(stacks->stacks, key))
    g_hash_table_insert(
        stacks->stacks, g_strdup(key),
        g_memdup2(&(Stack){{(int)members->len, open_slice, NULL}, stacks, members, extra},
                  sizeof(Stack)));
  return g_hash_table_lookup(stacks->stacks, key);
}
