/* `seeds FUZZER FOLDER` writes that fuzzer's first inputs, made from the registries. */
#include "engine/kernel-text/parse.h"
#include "engine/wire/request.h"

#include <string.h>

static const char *const kernel_forms[] = {
    "[[1, 2], [3, 4]] / 16",
    "np.array([[1., -2e-3, 3]], dtype=np.float32) * 0.5",
    "{\"kernel\": [[1, 2, 1]], \"divisor\": 4, \"offset\": 0.5}",
    "3x2+1+1: 1,2,3 4,nan,-",
    "3 2 6 0\n1 1 1\n1 1 1\n",
    "# a comment\r\n1,5;2,5\r\n1/9;\u22121\r\n",
    "| 1 | 2 |\n|---|---|\n| 3 | 4 |",
    "\\frac{1}{4}\\begin{bmatrix}1 & 1\\\\1 & 1\\end{bmatrix}",
    "float k[2][2] = {{1.0f, 2.0f}, {3.0f, 4.0f}};",
    "\"a\"\t\"b\"\n1\t2\n",
};

static void save(const char *folder, const void *bytes, size_t size) {
  static int count;
  g_autofree char *path = g_strdup_printf("%s/seed-%d", folder, count++);

  g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, 0, 0666, NULL));
}

static void save_kernel(const char *folder, const char *text) {
  gsize size = 0;
  g_autofree char *wide = g_convert(text, -1, "UTF-16", "UTF-8", NULL, &size, NULL);

  save(folder, text, strlen(text));
  save(folder, wide, size);
}

static void save_tables(const char *folder) {
  g_autoptr(GString) old = g_string_new("# GIMP Curves File\n");
  g_autoptr(GString) new = g_string_new("(linear no)\n(channel red)\n(curve (points 6 0 0 0.5 0.7 "
                                        "1 1))\n(channel value)\n(curve (samples 256");

  for (int i = 0; i < 5 * 17; i++)
    g_string_append_printf(old, i % 17 % 4 ? "-1 -1 " : "%d %d\n", i % 17 * 15, i);
  for (int i = 0; i < 256; i++)
    g_string_append(new, i % 2 ? " 1" : " 0");
  save_kernel(folder, old->str);
  save_kernel(folder, g_string_append(new, "))")->str);
  save_kernel(folder, "TITLE \"a\"\nLUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n1 1 1 # b\n");
  save_kernel(folder, "LUT_3D_SIZE 2\r\nDOMAIN_MIN 0 0 0\r\nDOMAIN_MAX 1 1 1\r\n0 0 0\n1 0 0\n0 1 "
                      "0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n");
}

/* A measuring filter has a request for each of its passes. */
static void save_requests(const char *folder, const GcRecipe *recipe, GcType type, int side) {
  GcFormat format = {type, (int)type % 4 + 1, type % 2 == 1, type == GC_FLOAT, .space = GC_SRGB};
  g_autoptr(GcChain) chain = gc_chain_new(recipe, &format, side, side - 2);
  size_t bytes = chain->stages[0].n_counters * sizeof(guint64);

  for (int end = bytes ? 0 : 1; end <= (bytes <= 4096); end++) {
    GcJob job = {.chain = chain, .end = end, .area = {1, 0, side - 1, side - 2}, .generation = 1};
    g_autoptr(GcAssets) sent = gc_assets_new();
    g_autoptr(GBytes) counters = g_bytes_new_take(g_malloc0(bytes), bytes);

    if (bytes && end)
      gc_chain_conclude(chain, 0, counters);
    g_autoptr(GVariant) body =
        g_variant_ref_sink(gc_request_encode(&job, &(GcSettings){.budget_mb = 64}, sent));
    save(folder, g_variant_get_data(body), g_variant_get_size(body));
  }
}

static void save_recipe(const char *fuzzer, const char *folder, const GcRecipe *recipe) {
  g_autofree char *text = gc_recipe_to_text(recipe, GC_RECIPE_COMPLETE);
  g_autofree char *preset =
      g_strdup_printf("[gimp-cuda]\nname=a\\sb\nrecipe=%s\nversion=1\n", g_strchomp(text));

  if (g_str_equal(fuzzer, "recipe") || g_str_equal(fuzzer, "operation"))
    save(folder, text, strlen(text));
  if (g_str_equal(fuzzer, "preset"))
    save(folder, preset, strlen(preset));
  for (GcType type = 0; g_str_equal(fuzzer, "request") && type < GC_N_TYPES; type++)
    save_requests(folder, recipe, type, type == GC_U32 ? 5000 : 7);
}

int main(int argc, char **argv) {
  g_assert_true(argc == 3 && g_mkdir_with_parents(argv[2], 0777) == 0);
  for (int i = 0; gc_filters[i]; i++) {
    g_autoptr(GcRecipe) recipe = gc_recipe_parse(gc_filters[i]->example, NULL);

    if (recipe)
      save_recipe(argv[1], argv[2], recipe);
  }
  if (g_str_equal(argv[1], "table"))
    save_tables(argv[2]);
  if (!g_str_equal(argv[1], "kernel"))
    return 0;
  for (size_t i = 0; i < G_N_ELEMENTS(kernel_forms); i++)
    save_kernel(argv[2], kernel_forms[i]);
  for (const GcNamedKernel *named = gc_named_kernels; named->name; named++) {
    save_kernel(argv[2], named->name);
    save_kernel(argv[2], named->text);
  }
  return 0;
}
