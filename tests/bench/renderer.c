/* Times a renderer on 8-bit RGB, and prints the milliseconds of each call for 128x128 pixels:
 *
 *   bench-renderer PIXELS WIDTH HEIGHT WORKER RECIPE [LONG-RECIPE]
 *
 * Alone, the calls are one renderer's. With a long recipe, another thread runs that on the whole
 * picture again and again, and each call is a job of its own: a new engine, connection and plan.
 * Every result must be within a level of the CPU's. */
#include "engine/render/renderer.h"

#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 128, BYTES = SIDE * SIDE * 3, WARM_CALLS = 200, SHORT_JOBS = 40 };

static GcSettings settings;
static const char *worker;
static GcSource source;
static gint long_job_runs, stop;

static void must(gboolean done, const char *what) {
  if (done)
    return;
  g_printerr("bench-renderer: %s failed\n", what);
  exit(EXIT_FAILURE);
}

static gboolean go_on(G_GNUC_UNUSED double fraction, G_GNUC_UNUSED gpointer data) {
  g_atomic_int_set(&long_job_runs, TRUE);
  return !g_atomic_int_get(&stop);
}

static gboolean discard(G_GNUC_UNUSED GcSink *sink, G_GNUC_UNUSED GcRect rect,
                        G_GNUC_UNUSED const void *pixels, G_GNUC_UNUSED size_t pitch,
                        G_GNUC_UNUSED GError **error) {
  return TRUE;
}

static gpointer run_long_jobs(gpointer text) {
  g_autoptr(GcEngine) engine = gc_engine_new(&settings, worker, getpid());
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, NULL);

  while (gc_engine_apply(engine, recipe, &source, source.selection, &(GcSink){.write = discard},
                         &(GcProgress){.report = go_on}, NULL))
    continue;
  must(g_atomic_int_get(&stop), "the long job");
  return NULL;
}

static GcRect nth_rect(int n) {
  return (GcRect){n * 397 % (source.width - SIDE), n * 211 % (source.height - SIDE), SIDE, SIDE};
}

static void render(GcRenderer *renderer, GcRect rect, guint8 *pixels) {
  GcMemorySink sink;

  gc_memory_sink_init(&sink, &source.format, rect, pixels);
  must(gc_renderer_render(renderer, rect, &sink.sink, NULL, NULL), "a call");
}

static void run_short_job(const GcRecipe *recipe, GcRect rect, guint8 *pixels) {
  g_autoptr(GcEngine) engine = gc_engine_new(&settings, worker, getpid());
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, &source, NULL);

  render(renderer, rect, pixels);
}

static void check(const GcRecipe *recipe, guint8 (*results)[BYTES], int n_calls) {
  g_autoptr(GcEngine) cpu = gc_engine_new(&(GcSettings){.backend = GC_BACKEND_CPU}, NULL, 0);
  g_autoptr(GcRenderer) renderer = gc_renderer_new(cpu, recipe, &source, NULL);
  guint8 wanted[BYTES];

  for (int n = 0; n < n_calls; n++) {
    render(renderer, nth_rect(n), wanted);
    for (int i = 0; i < BYTES; i++)
      must(abs(wanted[i] - results[n][i]) <= 1, "the check of a result");
  }
}

int main(int argc, char **argv) {
  static guint8 results[WARM_CALLS][BYTES];
  g_autofree char *pixels = NULL;

  must(argc >= 6 && g_file_get_contents(argv[1], &pixels, NULL, NULL), "reading the picture");
  must(gc_settings_read_environment(&settings, NULL), "reading the settings");
  worker = argv[4];
  gc_memory_source_init(&source, &(GcFormat){.type = GC_U8, .channels = 3, .space = GC_SRGB},
                        (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10), pixels);
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(argv[5], NULL);
  must(recipe != NULL, "reading the recipe");
  g_autoptr(GcEngine) engine = gc_engine_new(&settings, worker, getpid());
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, &source, NULL);
  render(renderer, nth_rect(0), results[0]);

  GThread *other = argc > 6 ? g_thread_new("long", run_long_jobs, argv[6]) : NULL;
  int n_calls = other ? SHORT_JOBS : WARM_CALLS;
  while (other && !g_atomic_int_get(&long_job_runs))
    g_usleep(1000);
  for (int n = 0; n < n_calls; n++) {
    /* A front end does other work between calls, in which the worker falls asleep. */
    g_usleep(other ? 17000 : 1000);
    gint64 start = g_get_monotonic_time();

    if (other)
      run_short_job(recipe, nth_rect(n), results[n]);
    else
      render(renderer, nth_rect(n), results[n]);
    g_print("%g ", (double)(g_get_monotonic_time() - start) / 1000);
  }
  g_atomic_int_set(&stop, TRUE);
  if (other)
    g_thread_join(other);
  check(recipe, results, n_calls);
  return EXIT_SUCCESS;
}
