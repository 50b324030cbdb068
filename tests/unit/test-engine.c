/* The engine without GIMP: every filter on the CPU back end, regions, and recipes as text. */
#include "engine/base/pixel.h"
#include "engine/render/renderer.h"

enum { WIDTH = 21, HEIGHT = 13 };

static const GcRect whole = {0, 0, WIDTH, HEIGHT};

static guint8 *make_picture(const GcFormat *format) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  guint8 *pixels = g_malloc_n((gsize)WIDTH * HEIGHT, gc_pixel_bytes(format));

  for (size_t i = 0; i < (size_t)WIDTH * HEIGHT; i++) {
    GcVec p = {0};

    for (int c = 0; c < 4; c++)
      p[c] = (float)g_rand_double_range(random, 0.4, 0.6);
    gc_store(format, pixels + i * gc_pixel_bytes(format), p);
  }
  return pixels;
}

/* Of exactly the area's size, so that ASan sees a write beyond it. What is not written is NaN. */
static guint8 *filter_area(const GcRecipe *recipe, GcSource *source, GcRect area) {
  g_autoptr(GcEngine) engine = gc_engine_new(&(GcSettings){.backend = GC_BACKEND_CPU}, NULL, 0);
  g_autoptr(GError) error = NULL;
  size_t bytes = (size_t)area.w * (size_t)area.h * gc_pixel_bytes(&source->format);
  guint8 *pixels = memset(g_malloc(bytes), 0xff, bytes);
  GcMemorySink sink;

  gc_memory_sink_init(&sink, &source->format, area, pixels);
  gc_engine_apply(engine, recipe, source, area, &sink.sink, NULL, &error);
  g_assert_no_error(error);
  return pixels;
}

/* Returns whether the filter changed the picture. */
static gboolean check_areas(const GcRecipe *recipe, const GcFormat *format) {
  static const GcRect areas[] = {{0, 0, 5, 3}, {9, 4, WIDTH - 9, HEIGHT - 4}};
  static const float bounds[GC_N_TYPES] = {1.01f / 255, 2.01f / 65535, 1e-5f, 1e-3f, 1e-5f, 1e-5f};
  g_autofree guint8 *pixels = make_picture(format);
  int n = format->channels;
  GcSource source;

  gc_memory_source_init(&source, format, WIDTH, HEIGHT, pixels);
  g_autofree guint8 *all = filter_area(recipe, &source, whole);
  for (const GcRect *area = areas; area < areas + G_N_ELEMENTS(areas); area++) {
    g_autofree guint8 *part = filter_area(recipe, &source, *area);

    for (int i = 0; i < area->w * area->h * n; i++) {
      int at = ((area->y + i / n / area->w) * WIDTH + area->x + i / n % area->w) * n + i % n;

      g_assert_cmpfloat_with_epsilon(gc_load_sample(format->type, part, (size_t)i),
                                     gc_load_sample(format->type, all, (size_t)at),
                                     bounds[format->type]);
    }
  }
  return memcmp(all, pixels, (size_t)WIDTH * HEIGHT * gc_pixel_bytes(format)) != 0;
}

static void test_areas(gconstpointer data) {
  const GcFilter *filter = data;
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(filter->example, NULL);
  int border = gc_filter_find_param(filter, "border");

  for (int b = 0; border < 0 ? b == 0 : filter->params[border].choices[b].name != NULL; b++) {
    g_assert_true(border < 0 || gc_step_set_number(recipe->pdata[0], border, b, NULL));
    /* A network is slow on the smallest area, so its borders share out some of the formats. */
    for (int i = filter->has_network ? 3 * b : 0; i < GC_N_TYPES * 4 * 2;
         i += filter->has_network ? 13 : 1) {
      int channels = i / 2 % 4 + 1;
      GcFormat format = {i / 8, channels, channels % 2 == 0, i % 2 == 1, .space = GC_SRGB};

      g_assert_true(check_areas(recipe, &format) || gc_is_grey(&format));
    }
  }
}

static void randomize(GcStep *step, GRand *random) {
  for (int i = 0; i < step->filter->n_params; i++) {
    const GcParam *param = &step->filter->params[i];
    double number = param->type == GC_PARAM_NUMBER
                        ? g_rand_double_range(random, param->min, param->max)
                        : g_rand_int_range(random, 0, 8);
    g_autofree char *before = gc_step_get_text(step, i);

    /* One that is refused, alone or beside the others, leaves the value as it was. */
    if (gc_param_is_number(param) && gc_step_set_number(step, i, number, NULL) &&
        !gc_step_check(step, NULL))
      gc_step_set_text(step, i, before, NULL);
  }
}

static void assert_same_values(const GcStep *a, const GcStep *b) {
  g_assert_true(a->filter == b->filter);
  for (int i = 0; i < a->filter->n_params; i++) {
    g_assert_cmpint(a->values[i].set, ==, b->values[i].set);
    g_assert_cmpfloat(a->values[i].number, ==, b->values[i].number);
    g_assert_cmpstr(a->values[i].text, ==, b->values[i].text);
  }
}

static void test_text(gconstpointer data) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(((const GcFilter *)data)->example, NULL);
  g_autoptr(GRand) random = g_rand_new_with_seed(2);

  for (int tried = 0; tried < 100; randomize(recipe->pdata[0], random)) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text =
        gc_recipe_to_text(recipe, tried++ % 2 ? GC_RECIPE_BRIEF : GC_RECIPE_COMPLETE);
    g_autoptr(GcRecipe) again = gc_recipe_parse(text, &error);

    g_assert_no_error(error);
    g_assert_cmpuint(again->len, ==, 1);
    assert_same_values(recipe->pdata[0], again->pdata[0]);
  }
}

static gboolean uses(const char *text, const char *name) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text, NULL);
  const GcStep *step = recipe->pdata[0];

  return gc_step_uses(step, gc_filter_find_param(step->filter, name));
}

static void test_uses(void) {
  g_assert_true(uses("motion-blur kind=spin", "center-x") && uses("motion-blur", "kind"));
  g_assert_false(uses("motion-blur kind=linear", "center-x"));
  g_assert_true(uses("deconvolve", "sigma"));
  g_assert_false(uses("deconvolve kernel=box", "sigma"));
  g_assert_true(uses("lens-blur blades=5", "rotation"));
  g_assert_false(uses("lens-blur", "rotation"));
}

/* A bit for each pixel of a layer of up to 8x8. No two pieces may overlap. */
static guint64 cover(GcRect region, int width, int height) {
  guint64 bits = 0;
  GcRect piece;

  GC_FOR_EACH_PIECE (piece, region, width, height) {
    g_assert_true(piece.x >= 0 && piece.x + piece.w <= width);
    g_assert_true(piece.y >= 0 && piece.y + piece.h <= height);
    for (int i = 0; i < piece.w * piece.h; i++) {
      guint64 bit = (guint64)1 << ((piece.y + i / piece.w) * 8 + piece.x + i % piece.w);

      g_assert_false(bits & bit);
      bits |= bit;
    }
  }
  return bits;
}

static int fold(int at, int size, gboolean wrap) {
  return wrap ? (at % size + size) % size : CLAMP(at, 0, size - 1);
}

static guint64 within_reach(guint64 bits, GcRect margin, gboolean wrap, int width, int height) {
  guint64 reached = 0;

  for (int i = 0; i < 64; i++)
    for (int y = i / 8 - margin.h; (bits >> i & 1) && y <= i / 8 + margin.h; y++)
      for (int x = i % 8 - margin.w; x <= i % 8 + margin.w; x++)
        reached |= (guint64)1 << (fold(y, height, wrap) * 8 + fold(x, width, wrap));
  return reached;
}

static void test_regions(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);

  for (int i = 0; i < 20000; i++) {
    int width = g_rand_int_range(random, 1, 9), height = g_rand_int_range(random, 1, 9);
    int x = g_rand_int_range(random, 0, width), y = g_rand_int_range(random, 0, height);
    GcRect region = {x, y, g_rand_int_range(random, 0, width - x) + 1,
                     g_rand_int_range(random, 0, height - y) + 1};

    /* Twice, so that a region that already runs over the edge is grown too. */
    for (int step = 0; step < 2; step++) {
      GcRect margin = {0, 0, g_rand_int_range(random, 0, 4), g_rand_int_range(random, 0, 3)};
      gboolean wrap = g_rand_boolean(random);
      guint64 needed = within_reach(cover(region, width, height), margin, wrap, width, height);

      region = gc_region_grow(region, margin.w, margin.h, wrap, width, height);
      g_assert_cmphex(cover(region, width, height), ==, needed);
    }
  }
}

static void test_intersect(void) {
  GcRect overlap = gc_rect_intersect((GcRect){-3, 2, 10, 20}, (GcRect){1, 0, 9, 5});
  GcRect touching = gc_rect_intersect((GcRect){0, 0, 4, 4}, (GcRect){4, 0, 4, 4});

  g_assert_true(overlap.x == 1 && overlap.y == 2 && overlap.w == 6 && overlap.h == 3);
  g_assert_true(touching.w == 0 && touching.h == 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/geometry/regions", test_regions);
  g_test_add_func("/geometry/intersect", test_intersect);
  g_test_add_func("/step/uses", test_uses);
  for (int i = 0; gc_filters[i]; i++) {
    g_autofree char *areas = g_strconcat("/areas/", gc_filters[i]->name, NULL);
    g_autofree char *text = g_strconcat("/text/", gc_filters[i]->name, NULL);

    if (gc_filter_needs_file(gc_filters[i]))
      continue;
    if (!gc_filters[i]->needs)
      g_test_add_data_func(areas, gc_filters[i], test_areas);
    g_test_add_data_func(text, gc_filters[i], test_text);
  }
  return g_test_run();
}
