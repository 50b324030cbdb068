/* The body of a request to the worker. What is accepted is planned, and run if it is tiny. */
#include "fuzz.h"

#include "engine/render/cpu-backend.h"
#include "engine/render/pass.h"
#include "engine/wire/request.h"

enum { TINY_PIXELS = 256, TINY_MARGIN = 16, TINY_BYTES = 4 << 20 };

/* A few pixels can still take thousands of iterations. */
static gboolean is_in_time(G_GNUC_UNUSED double fraction, gpointer deadline) {
  return g_get_monotonic_time() < *(gint64 *)deadline;
}

static gboolean read_mask(G_GNUC_UNUSED GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          G_GNUC_UNUSED GError **error) {
  for (int y = 0; y < rect.h; y++)
    for (int x = 0; x < rect.w; x++)
      ((float *)((char *)pixels + (size_t)y * pitch))[x] = (float)((x + y) % 3) / 2;
  return TRUE;
}

static gboolean is_tiny(const GcChain *chain) {
  int margin = 0;

  for (int i = 0; i < chain->n_stages; i++)
    margin = MAX(margin, MAX(chain->stages[i].margin_x, chain->stages[i].margin_y));
  return (gint64)chain->width * chain->height <= TINY_PIXELS && margin <= TINY_MARGIN;
}

/* The request's own bytes serve as pixels, so floats come in every kind. */
static void run(const GcJob *job, const uint8_t *data, size_t size) {
  const GcChain *chain = job->chain;
  size_t bytes = (size_t)chain->width * (size_t)chain->height * gc_pixel_bytes(&chain->format);
  g_autofree guint8 *in = g_malloc(bytes), *out = g_malloc(2 * bytes); /* room for alpha */
  gint64 deadline = g_get_monotonic_time() + 50 * G_TIME_SPAN_MILLISECOND;
  GcProgress progress = {is_in_time, &deadline};
  GcSource source;
  GcMemorySink sink;
  GcPass pass;

  for (size_t i = 0; i < bytes; i++)
    in[i] = data[i % size];
  gc_memory_source_init(&source, &chain->format, chain->width, chain->height, in);
  source.read_mask = read_mask;
  gc_memory_sink_init(&sink, &chain->result, job->area, out);
  gc_pass_init(&pass);
  pass.job = job;
  pass.source = &source;
  pass.sink = &sink.sink;
  pass.progress = &progress;

  g_autoptr(GcBackend) backend = gc_cpu_backend_new(TINY_BYTES);
  gc_pass_run(&pass, backend, NULL);
  g_clear_pointer(&pass.counters, g_bytes_unref);
}

/* The back end's first act is gc_plan_job(), and it touches no memory until it gets a band. */
static void plan(const GcRequest *request) {
  size_t budget = (size_t)CLAMP(request->settings.budget_mb, 1, 256) << 20;
  g_autoptr(GcBackend) backend = gc_cpu_backend_new(budget);

  backend->job = request->job;
  if (backend->begin(backend, NULL))
    g_assert_cmpuint(gc_plan_bytes(&backend->plan), <=, budget);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_autoptr(GVariant) body =
      g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(GC_REQUEST_TYPE), bytes, FALSE));
  g_autoptr(GcAssets) assets = gc_assets_new();
  g_autoptr(GcRequest) request = gc_request_decode(body, assets, &error);

  gc_fuzz_check_outcome(request, error);
  if (!request)
    return 0;
  if (is_tiny(request->chain))
    run(&request->job, data, size);
  else
    plan(request);
  return 0;
}
