/* The renderer's geometry, with filters that change the size; assets; and what the engine must
 * leave alone in its process. */
#include "engine/base/socket.h"
#include "engine/render/renderer.h"
#include "engine/wire/request.h"

#include <signal.h>

enum { WIDTH = 700, HEIGHT = 420, CROP_X = 3, CROP_Y = 150 };

static const GcFormat grey = {.type = GC_FLOAT, .channels = 1, .linear = true};

/* Two filters that pick pixels: one makes a picture of 2/5 the size, and one cuts a part out. */
typedef struct {
  int times, over, x, y;
} Picking;

static GcRect pick_needs(const GcStage *stage, GcRect rect) {
  const Picking *p = stage->state;
  int x = rect.x * p->times / p->over, y = rect.y * p->times / p->over;

  return (GcRect){p->x + x, p->y + y, (rect.x + rect.w - 1) * p->times / p->over - x + 1,
                  (rect.y + rect.h - 1) * p->times / p->over - y + 1};
}

static void pick(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                 GcRect rect) {
  for (int y = rect.y; gc_run_is_live(run) && y < rect.y + rect.h; y++) {
    for (int x = rect.x; x < rect.x + rect.w; x++) {
      GcRect from = pick_needs(stage, (GcRect){x, y, 1, 1});

      g_assert_cmpint(gc_view_column(in, from.x), <, in->region.w);
      g_assert_cmpint(gc_view_line(in, from.y), <, in->region.h);
      *(float *)gc_view_at(out, x, y) = *(const float *)gc_view_at(in, from.x, from.y);
    }
  }
}

static void prepare_shrink(GcStage *stage) {
  *gc_stage_new_state(stage, Picking) = (Picking){.times = 5, .over = 2};
  stage->out_width = stage->width * 2 / 5;
  stage->out_height = stage->height * 2 / 5;
}

static void prepare_crop(GcStage *stage) {
  *gc_stage_new_state(stage, Picking) = (Picking){.times = 1, .over = 1, .x = CROP_X, .y = CROP_Y};
  stage->out_width = stage->width / 2;
  stage->out_height = stage->height - CROP_Y;
}

static const GcFilter shrink = {
    .name = "shrink", .prepare = prepare_shrink, .needs = pick_needs, .apply = pick};
static const GcFilter crop = {
    .name = "crop", .prepare = prepare_crop, .needs = pick_needs, .apply = pick};

typedef struct {
  GcSource source;
  float *pixels;
} Picture;

static void picture_init(Picture *picture, int width, int height, float *pixels) {
  GcFormat format = grey;

  format.space = GC_SRGB;
  picture->pixels = pixels;
  gc_memory_source_init(&picture->source, &format, width, height, pixels);
}

static void picture_clear(Picture *picture) {
  g_free(picture->pixels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picture, picture_clear)

static void make_noise(Picture *picture) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  picture_init(picture, WIDTH, HEIGHT, g_new(float, WIDTH *HEIGHT));
  for (int i = 0; i < WIDTH * HEIGHT; i++)
    picture->pixels[i] = (float)g_rand_double(random);
}

static GcEngine *new_engine(int budget_mb) {
  return gc_engine_new(&(GcSettings){.backend = GC_BACKEND_CPU, .budget_mb = budget_mb}, NULL, 0);
}

static float *render(GcRenderer *renderer, GcRect rect) {
  g_autoptr(GError) error = NULL;
  float *pixels = g_new(float, rect.w *rect.h);
  GcMemorySink sink;

  gc_memory_sink_init(&sink, &grey, rect, pixels);
  gc_renderer_render(renderer, rect, &sink.sink, NULL, &error);
  g_assert_no_error(error);
  return pixels;
}

static void replace_by_result(Picture *picture, const GcRecipe *recipe, int budget_mb) {
  g_autoptr(GcEngine) engine = new_engine(budget_mb);
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, &picture->source, NULL);
  GcRect bounds = gc_renderer_bounds(renderer);
  float *result = render(renderer, bounds);

  picture_clear(picture);
  picture_init(picture, bounds.w, bounds.h, result);
}

static void test_picks(void) {
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  g_auto(Picture) before = {0};
  g_auto(Picture) after = {0};

  g_ptr_array_add(recipe, gc_step_new(&crop));
  g_ptr_array_add(recipe, gc_step_new(&shrink));
  make_noise(&before);
  make_noise(&after);
  replace_by_result(&after, recipe, 1);
  g_assert_cmpint(after.source.width, ==, 140);
  g_assert_cmpint(after.source.height, ==, 108);
  for (int y = 0; y < 108; y++)
    for (int x = 0; x < 140; x++)
      g_assert_cmpfloat(after.pixels[y * 140 + x], ==,
                        before.pixels[(CROP_Y + y * 5 / 2) * WIDTH + CROP_X + x * 5 / 2]);
}

/* In one recipe and in bands, the steps give what they give one after another, each whole. */
static void check_between_others(const GcFilter *filter, const char *others, int budget_mb) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(others, NULL);
  g_auto(Picture) together = {0};
  g_auto(Picture) apart = {0};

  g_ptr_array_insert(recipe, 1, gc_step_new(filter));
  make_noise(&together);
  make_noise(&apart);
  replace_by_result(&together, recipe, budget_mb);
  for (guint i = 0; i < recipe->len; i++) {
    g_autoptr(GcRecipe) one = gc_recipe_new();

    g_ptr_array_add(one, gc_step_copy(recipe->pdata[i]));
    replace_by_result(&apart, one, 0);
  }
  const GcSource *result = &together.source;
  g_assert_cmpint(result->width, ==, apart.source.width);
  g_assert_cmpint(result->height, ==, apart.source.height);
  for (int i = 0; i < result->width * result->height; i++)
    g_assert_cmpfloat_with_epsilon(together.pixels[i], apart.pixels[i], 1e-4);
}

static void test_between_others(gconstpointer filter) {
  check_between_others(filter, "gaussian-blur sigma=9 median radius=2 stretch", 4);
  check_between_others(filter, "gaussian-blur sigma=9 border=wrap median radius=2 border=wrap", 12);
}

static void assert_needs(const char *text, const GcFilter *first, GcRect rect, GcRect wanted) {
  g_autoptr(GcEngine) engine = new_engine(0);
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, NULL);
  g_auto(Picture) picture = {0};

  if (first)
    g_ptr_array_insert(recipe, 0, gc_step_new(first));
  make_noise(&picture);
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, &picture.source, NULL);
  g_assert_true(gc_rect_equal(gc_renderer_needs(renderer, rect), wanted));
}

static void test_needs(void) {
  GcRect rect = {2, 50, 10, 20};

  assert_needs("desaturate", NULL, rect, rect);
  assert_needs("median radius=3 convolve kernel='1 1 1'", NULL, rect, (GcRect){0, 47, 16, 26});
  assert_needs("median radius=3 border=wrap", NULL, rect, (GcRect){0, 47, WIDTH, 26});
  assert_needs("equalize", NULL, rect, (GcRect){0, 0, WIDTH, HEIGHT});
  assert_needs("median radius=1", &crop, rect, (GcRect){CROP_X + 1, CROP_Y + 49, 12, 22});
}

static gsize send_job(const char *text, GcAssets *sent, GcAssets *received, GError **error) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, NULL);
  GcFormat format = {.type = GC_U8, .channels = 3, .space = GC_SRGB};
  g_autoptr(GcChain) chain = gc_chain_new(recipe, &format, 9, 9);
  GcJob job = {.chain = chain, .end = chain->n_stages, .area = {0, 0, 9, 9}};
  g_autoptr(GVariant) body = g_variant_ref_sink(gc_request_encode(&job, &(GcSettings){0}, sent));
  g_autoptr(GcRequest) request = gc_request_decode(body, received, error);

  if (request) {
    g_autofree char *ours = gc_kernel_to_text(chain->stages[0].step->values[0].kernel, FALSE);
    g_autofree char *theirs =
        gc_kernel_to_text(request->chain->stages[0].step->values[0].kernel, FALSE);

    g_assert_cmpstr(ours, ==, theirs);
  }
  return g_variant_get_size(body);
}

static void test_assets(void) {
  g_autoptr(GcAssets) sent = gc_assets_new(), received = gc_assets_new(), none = gc_assets_new();
  g_autoptr(GError) error = NULL;
  gsize first = send_job("convolve kernel=gaussian5", sent, received, &error);

  send_job("convolve kernel='2x1+1+0: 1 2'", sent, received, &error);
  send_job("convolve kernel='1 2'", sent, received, &error);
  send_job("convolve kernel='1; 2'", sent, received, &error);
  gsize again = send_job("convolve kernel=gaussian5 offset=0.5", sent, received, &error);
  g_assert_no_error(error);
  g_assert_cmpuint(again + 25 * sizeof(double), <, first);

  send_job("convolve kernel=gaussian5", sent, none, &error);
  g_assert_nonnull(error);
  g_assert_cmpstr(error->message, ==, "malformed request: asset");
}

static void test_process_is_left_alone(void) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse("gaussian-blur", NULL);
  int unused_threads = g_thread_pool_get_max_unused_threads();
  g_auto(Picture) picture = {0};
  struct sigaction action;

  signal(SIGPIPE, SIG_DFL);
  g_autoptr(GSocket) socket = gc_socket_new(NULL);
  g_assert_nonnull(socket);
  make_noise(&picture);
  replace_by_result(&picture, recipe, 0);
  sigaction(SIGPIPE, NULL, &action);
  g_assert_true(action.sa_handler == SIG_DFL);
  g_assert_cmpint(g_thread_pool_get_max_unused_threads(), ==, unused_threads);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/process", test_process_is_left_alone);
  g_test_add_func("/sizes/picks", test_picks);
  g_test_add_data_func("/sizes/shrink-between-others", &shrink, test_between_others);
  g_test_add_data_func("/sizes/crop-between-others", &crop, test_between_others);
  g_test_add_func("/needs", test_needs);
  g_test_add_func("/assets", test_assets);
  return g_test_run();
}
