/* Lets a test use the engine without GIMP: see tests/support/driver.py.
 *
 *   driver WORKER OWNER-PID */
#include "engine/base/error.h"
#include "engine/engine.h"
#include "readers/picture.h"
#include "tests/support/serve.h"

#include <stdlib.h>

typedef struct {
  GcSource source; /* first, for the casts */
  guint8 *pixels;
  float *mask;
  gint64 pixels_read;
  int reads_left, writes_left; /* until one fails; or negative */
} Source;

static GcEngine *engine;
static GcRenderer *renderer;
static GcRecipe *recipe;
static gint64 render_time;
static gboolean packed; /* the engine knows that the pixels are in memory, as a batch's does */
static Source source = {.reads_left = -1, .writes_left = -1};

static void copy_out(const void *whole, size_t bytes, GcRect rect, void *pixels, size_t pitch) {
  size_t row = bytes * (size_t)source.source.width;

  gc_copy_rows(pixels, pitch, (const char *)whole + gc_rect_offset(rect, (GcRect){0}, row, bytes),
               row, (size_t)rect.w * bytes, rect.h);
}

/* With the code that would have the engine try again, were the failure its own. */
static gboolean count_down(int *left, const char *what, GError **error) {
  if (*left >= 0 && (*left)-- == 0)
    return gc_fail(error, GC_ERROR_GPU, "the %s failed", what);
  return TRUE;
}

static gboolean read_pixels(GcSource *self, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  source.pixels_read += (gint64)rect.w * rect.h;
  copy_out(source.pixels, gc_pixel_bytes(&self->format), rect, pixels, pitch);
  return count_down(&source.reads_left, "source", error);
}

static gboolean read_mask(G_GNUC_UNUSED GcSource *self, GcRect rect, void *pixels, size_t pitch,
                          G_GNUC_UNUSED GError **error) {
  copy_out(source.mask, sizeof(float), rect, pixels, pitch);
  return TRUE;
}

typedef struct {
  GcSink sink;
  GcMemorySink memory;
} Sink;

static gboolean write_pixels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             GError **error) {
  GcSink *memory = &((Sink *)sink)->memory.sink;

  if (!count_down(&source.writes_left, "sink", error))
    return FALSE;
  return memory->write(memory, rect, pixels, pitch, error);
}

/* type, channels, linear, width, height, masked, and the selection's bounds. */
static void set_source(const int *n) {
  GcFormat format = {
      .type = n[0], .channels = n[1], .alpha = n[1] % 2 == 0, .linear = n[2], .space = GC_SRGB};
  size_t count = (size_t)n[3] * (size_t)n[4];

  g_free(source.pixels);
  g_free(source.mask);
  source.pixels = gc_take_bytes(count * gc_pixel_bytes(&format));
  source.mask = gc_take_bytes(n[5] ? count * sizeof(float) : 0);
  source.source = (GcSource){.format = format,
                             .width = n[3],
                             .height = n[4],
                             .selection = {n[6], n[7], n[8], n[9]},
                             .read = read_pixels,
                             .read_mask = n[5] ? read_mask : NULL,
                             .packed = packed ? source.pixels : NULL,
                             .area = {0, 0, n[3], n[4]}};
  gc_source_changed(&source.source);
}

static void set_recipe(int length, GError **error) {
  g_autofree char *text = gc_take_bytes((size_t)length);

  g_clear_pointer(&recipe, g_ptr_array_unref);
  recipe = gc_recipe_parse(text, error);
  gc_renderer_free(renderer);
  renderer = recipe ? gc_renderer_new(engine, recipe, &source.source, error) : NULL;
}

static void render(GcRect rect, GString *reply, GError **error) {
  const GcFormat format = gc_recipe_result_format(recipe, &source.source.format);
  Sink sink = {.sink.write = write_pixels};

  /* What is not written is NaN, or white. */
  g_string_set_size(reply, (size_t)rect.w * (size_t)rect.h * gc_pixel_bytes(&format));
  memset(reply->str, 0xff, reply->len);
  gc_memory_sink_init(&sink.memory, &format, rect, reply->str);
  render_time = g_get_monotonic_time();
  gc_renderer_render(renderer, rect, packed ? &sink.memory.sink : &sink.sink, NULL, error);
  render_time = g_get_monotonic_time() - render_time;
}

/* For each channel, its counts and then its statistics. */
static void count(int bins, GString *reply, GError **error) {
  g_autoptr(GcHistogram) histogram = gc_engine_histogram(engine, &source.source, bins, NULL, error);

  for (int c = 0; histogram && c < GC_N_CHANNELS; c++) {
    const GcChannelHistogram *channel = &histogram->channels[c];

    g_string_append_len(reply, (const char *)channel->counts, bins * (gssize)sizeof(double));
    g_string_append_len(reply, (const char *)&channel->stats, sizeof channel->stats);
  }
}

static void answer(const char *command, const int *n, GString *reply, GError **error) {
  if (g_str_equal(command, "source")) {
    set_source(n);
  } else if (g_str_equal(command, "packed")) {
    packed = n[0];
  } else if (g_str_equal(command, "recipe")) {
    set_recipe(n[0], error);
  } else if (g_str_equal(command, "render")) {
    render((GcRect){n[0], n[1], n[2], n[3]}, reply, error);
  } else if (g_str_equal(command, "microseconds")) {
    g_string_printf(reply, "%" G_GINT64_FORMAT, render_time);
  } else if (g_str_equal(command, "size")) {
    g_string_printf(reply, "%d %d", gc_renderer_bounds(renderer).w, gc_renderer_bounds(renderer).h);
  } else if (g_str_equal(command, "chosen")) {
    g_autoptr(GcRecipe) chosen = gc_renderer_chosen(renderer);
    g_autofree char *text = gc_recipe_to_text(chosen, GC_RECIPE_BRIEF);

    g_string_assign(reply, text);
  } else if (g_str_equal(command, "histogram")) {
    count(n[0], reply, error);
  } else if (g_str_equal(command, "fail-after")) {
    source.reads_left = n[0];
    source.writes_left = n[1];
  } else if (g_str_equal(command, "pixels-read")) {
    g_string_printf(reply, "%" G_GINT64_FORMAT, source.pixels_read);
    source.pixels_read = 0;
  } else if (g_str_equal(command, "fallback-reason")) {
    g_string_assign(reply,
                    gc_engine_fallback_reason(engine) ? gc_engine_fallback_reason(engine) : "");
  } else if (g_str_equal(command, "why-no-gpu")) {
    g_autoptr(GcStatus) status = gc_engine_status(engine);

    g_string_assign(reply, status->reason);
  } else {
    gc_fail(error, GC_ERROR_INPUT, "no such command");
  }
}

int main(int argc, char **argv) {
  GcSettings settings = {0};

  if (argc != 3 || !gc_settings_read_environment(&settings, NULL))
    return EXIT_FAILURE;

  g_autofree char *folder = g_path_get_dirname(argv[0]);

  gc_picture_file_set_reader(g_build_filename(folder, "../..", GC_DIRECT_PROGRAM, NULL));
  engine = gc_engine_new(&settings, *argv[1] ? argv[1] : NULL, (GPid)strtol(argv[2], NULL, 10));
  gc_serve(answer);
  gc_renderer_free(renderer);
  gc_engine_free(engine);
  return EXIT_SUCCESS;
}
