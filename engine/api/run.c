#include "engine/api/run.h"

#include "engine/base/error.h"

void gc_run_init(GcRun *run, const GcOps *ops, void *arena, size_t capacity) {
  *run = (GcRun){.ops = ops,
                 .dry = !arena,
                 .arena = arena,
                 .capacity = capacity,
                 .cached_by_key = g_hash_table_new(NULL, NULL),
                 .n_stages = 1};
}

void gc_run_clear(GcRun *run) {
  g_clear_pointer(&run->cached_by_key, g_hash_table_unref);
  g_clear_error(&run->error);
}

static void *arena_at(GcRun *run, size_t offset) {
  if (gc_run_is_live(run) && run->used + run->cached > run->capacity)
    gc_fail(&run->error, GC_ERROR_FAILED, "A filter took more memory than in its dry run");
  return gc_run_is_live(run) ? run->arena + offset : NULL;
}

void *gc_run_scratch(GcRun *run, size_t bytes) {
  size_t offset = run->used;

  run->used += gc_align(bytes, GC_ARENA_ALIGN);
  run->peak = MAX(run->peak, run->used);
  return arena_at(run, offset);
}

void *gc_run_cached(GcRun *run, const void *key, size_t bytes, bool *fresh) {
  size_t depth = GPOINTER_TO_SIZE(g_hash_table_lookup(run->cached_by_key, key));

  *fresh = depth == 0;
  if (*fresh) {
    depth = run->cached += gc_align(bytes, GC_ARENA_ALIGN);
    g_hash_table_insert(run->cached_by_key, (gpointer)key, GSIZE_TO_POINTER(depth));
  }
  return arena_at(run, run->capacity - depth);
}

GcView gc_view_make(void *data, const GcFormat *format, GcRect region, int width, int height) {
  size_t pitch = gc_align((size_t)region.w * gc_pixel_bytes(format), GC_ROW_ALIGN);

  return (GcView){data, pitch, region, width, height, *format};
}

GcView gc_run_plane(GcRun *run, const GcView *like, GcRect region, bool linear) {
  GcFormat format = {GC_FLOAT, 4, true, linear, .space = like->format.space};
  GcView plane = gc_view_make(NULL, &format, region, like->width, like->height);

  plane.data = gc_run_scratch(run, gc_view_bytes(&plane));
  return plane;
}

GcView gc_run_own_plane(GcRun *run, const GcView *like, int width, int height, bool linear) {
  GcView plane = gc_run_plane(run, like, (GcRect){0, 0, width, height}, linear);

  plane.width = width;
  plane.height = height;
  return plane;
}

bool gc_run_checkpoint(GcRun *run, double fraction) {
  g_atomic_int_set(&run->permille, (int)(1000 * (run->stage + fraction) / run->n_stages));
  if (gc_run_is_live(run))
    run->ops->checkpoint(run);
  return !run->error;
}
