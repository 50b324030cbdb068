/* Every written form of a kernel gives the weights that its author meant, or an error that says
 * where and why. */
#include "engine/base/error.h"
#include "engine/kernel-text/parse.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

typedef struct {
  const char *text;
  const char *wanted; /* what describe() gives, or the place and a part of the message */
} Case;

/* Lopsided, so that a transposed or flipped reading shows. */
#define SIX "1 2 3; 4 5 -6"
#define QUARTERS "0.25 0.5 1; 2 -1.5 0"
#define NUMPY_LINE "0.11111111 0.22222222 0.33333333 0.44444444 0.55555555 0.66666666"

static const Case grids[] = {
    {"1", "1"},
    {"0.1 0.2 -0.3", "0.1 0.2 -0.3"},
    {"1 2 1 2 4 2 1 2 1", "1 2 1 2 4 2 1 2 1"},
    {"1, 2, 1", "1 2 1"},
    {"1; 2; 3", "1; 2; 3"},
    {"1;2;3", "1; 2; 3"},
    {"1\n2\n3\n", "1; 2; 3"},
    {"1 2 3; 4 5 -6", SIX},
    {"1,2,3;4,5,-6;", SIX},
    {"1,0;0,-1", "1 0; 0 -1"},
    {"1 2 3;\n4 5 -6;\n", SIX},
    {"\n\n  1  2 \t3\r\n\r\n\t4 5 -6  \r\n", SIX},
    {"1 2 3\r4 5 -6", SIX},
    {"1 2 3\\n4 5 -6", SIX},
    {"# one\n1 2 3 # two\n% three\n4 5 -6 // four\n/* five\n6 */", SIX},
    {"```text\n1 2 3\n4 5 -6\n```", SIX},
    {"+1 2. 3e0; .4E+1 5.0f -600e-2", SIX},
    {"\ufeff1\u00a02\u30003\uff1b\uff14 5 \u22126", SIX},
    {"1/4 1/2 1; 2 -3/2 0/7", QUARTERS},
    {"25% 50% 100%; 200% -150% 0%", QUARTERS},
    {"1 2 1/2", "1 2 0.5"},
    {"#ядро\n#NOTE, for scans\n#1,2,3\n#####\n1 2 3\n4 5 -6", SIX},
    {"I =\n1\n2", "1; 2"},
    {"Gaussian sigma 1.5\n1 2 3\n4 5 -6", SIX},
    {"3 2 9\n1 1 1\n1 1 1", "3 2 9; 1 1 1; 1 1 1"},
    {NULL, NULL},
};

static const Case spreadsheets[] = {
    {"0.25,0.5,1\n2,-1.5,0\n", QUARTERS},
    {"0,25;0,5;1\n2;-1,5;0\n", QUARTERS},
    {"0.25;0.5;1\n2;-1.5;0\n", QUARTERS},
    {"0,25\t0,5\t1\n2\t-1,5\t0\n", QUARTERS},
    {"\"0,25\",\"0,5\",\"1\"\n\"2\",\"-1,5\",\"0\"\n", QUARTERS},
    {"25 %;50 %;100 %\n200 %;-150 %;0 %", QUARTERS},
    {"2,5E-01;0,5;1\n2;-1,5;0", QUARTERS},
    {"sep=;\n0,25;0,5;1", "0.25 0.5 1"},
    {"0,1\n-1,0", "0 1; -1 0"},
    {"1,125\t0,125\n1\t2", "1.125 0.125; 1 2"},
    {",,,,\n,1,2,3,\n,,,,\n,4,5,-6,\"\"\n,,,,\n", SIX},
    {"1,\t2,\t3,\n\t4,\t5,\t-6", SIX},
    {"1\t\t2\t\t3\n4\t\t5\t\t-6", SIX},
    {"My kernel,,\n,,\nleft,middle,right\n1,2,3\n4,5,-6", SIX},
    {"Gaussian (3x3), sigma 1.5\n=====\n1 2 3\n4 5 -6", SIX},
    {"3x2 kernel of 2024-01-31\nsigma = 1.5\n1 2 3\n4 5 -6", SIX},
    {"\u5377\u79ef\u6838\n1\uff0c2\uff0c3\n4\uff0c5\uff0c-6", SIX},
    {",0,1,2\n0,1,2,3\n1,4,5,-6\n", SIX},
    {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,2,3\n\"2\",4,5,-6\n", SIX},
    {"| a | b | c |\n|:--|:--|:--|\n| 1 | 2 | 3 |\n| 4 | 5 | -6 |", SIX},
    {NULL, NULL},
};

static const Case programs[] = {
    {"[[ 1.  2.  3.]\n [ 4.  5. -6.]]", SIX},
    {"[[1 2\n  3]\n [4 5\n  -6]]", SIX},
    {"array([[ 1.,  2.,  3.],\n       [ 4.,  5., -6.]],\n      dtype=float32)", SIX},
    {"import numpy as np\nk = np.array([[1, 2, 3],  # top\n  [4, 5, -6],\n], np.float32)", SIX},
    {"tensor([[[[1, 2, 3], [4, 5, -6]]]], device='cuda:0')", SIX},
    {"((1, 2, 3), (4, 5, -6))", SIX},
    {"array([1, 2,\n       3, 4])", "1 2 3 4"},
    {"[[1,2,1,2,4,2,1,2,1]]", "1 2 1 2 4 2 1 2 1"},
    {"[" NUMPY_LINE "\n 0.7       ]", NUMPY_LINE " 0.7"},
    {"[\n  1,\n  2,\n  3\n]", "1 2 3"},
    {"[[\"1\", \"2\", \"3\"], [4, 5, -6]]", SIX},
    {"{\"name\": \"3 # \\\"a\\\"\", \"note\": null, \"kernel\": [[1,2,3],[4,5,-6]]}", SIX},
    {"{\"divisor\": 4, \"weights\": [[1,2,3],[4,5,-6]]}", SIX " / 4"},
    {"const float k[2][3] = {{1.f, 2.f, 3.f}, {4.f, 5.f, -6.f}};", SIX},
    {"float[] k = new float[] {\n  1, 2, 3,\n  4, 5, -6,\n};", SIX},
    {"h = [1 2 3; 4, 5, -6];  % comment", SIX},
    {"[1 2 3 % 1st\n 4 5 -6]", SIX},
    {"single([1 2 3\n 4 5 -6])", SIX},
    {"([1, 2, 3\n 4, 5, -6])", SIX},
    {"[[1 2 3]; [4 5 -6]]", SIX},
    {"[1 4; 2 5; 3 -6]'", SIX},
    {"[1\n2\n3]", "1; 2; 3"},
    {"[1 / 4, 1/2, 1; 2 -3 / 2 0]", QUARTERS},
    {"k =\n\n   1.0e+02 *\n\n   0.01   0.02   0.03\n   0.04   0.05  -0.06\n", SIX},
    {"ans =\n\n Columns 1 and 2:\n\n  1  2\n  4  5\n\n Column 3:\n\n  3\n -6\n", SIX},
    {"(1,2,3;4,5,-6)", SIX},
    {"(1,2;3,4)", "1 2; 3 4"},
    {"(1,2,1,2,4,2,1,2,1)", "1 2 1 2 4 2 1 2 1"},
    {"text1=[1 2 3\\n4 5 -6\\n]", SIX},
    {"run(\"Convolve...\", \"text1=[1 2 3\\n4 5 -6\\n] normalize\");", SIX},
    {"run(\"Convolve...\", \"text1=[1 2 3\\n4 5 -6\\n]\");", SIX " / 1"},
    {NULL, NULL},
};

static const Case headers[] = {
    {"3x2: 1,2,3  4,5,-6", SIX},
    {"3x2:1 2\n3 4\n5 -6;", SIX},
    {"3x2: [1, 2, 3, 4, 5, -6]", SIX},
    {"3x2+2+1: 1 2 3; 4 5 -6", "3x2+2+1:  1 2 3  4 5 -6"},
    {"2: -,1  nan,-2", "0 1; 0 -2"},
    {"4x1: 1,3,3,1", "1 3 3 1"},
    {NULL, NULL},
};

/* A divisor of 1 keeps the automatic divisor from undoing the factor. */
static const Case factors[] = {
    {"[1 2 4; 8 -6 0]/4", QUARTERS " / 1"},
    {"1/4*[1 2 4; 8 -6 0]", QUARTERS " / 1"},
    {"k = (1 / 4) .* [1 2 4; 8 -6 0];", QUARTERS " / 1"},
    {"1/4 \u00d7 [1 2 4; 8 -6 0]", QUARTERS " / 1"},
    {"k = 0.25 * np.array([[1, 2, 4], [8, -6, 0]])", QUARTERS " / 1"},
    {"np.array([[1, 2, 4], [8, -6, 0]]) * (1/4)", QUARTERS " / 1"},
    {"1/4 * 1 2 4; 8 -6 0", QUARTERS " / 1"},
    {"1 2 4; 8 -6 0 / 4", QUARTERS " / 1"},
    {"1 2 4\n8 -6 0\n/4", QUARTERS " / 1"},
    {"3x2: 1 2 4 8 -6 0 /4", QUARTERS " / 1"},
    {"[-1 0 1]/2", "-0.5 0 0.5"},
    {"-[1 -3 1]", "-1 3 -1"},
    {NULL, NULL},
};

static const Case names[] = {
    {"sharpen", "0 -1 0; -1 5 -1; 0 -1 0"},
    {"sobel", "-1 0 1; -2 0 2; -1 0 1"},
    {" Sobel Y\n", "-1 -2 -1; 0 0 0; 1 2 1"},
    {"PREWITT_X", "-1 0 1; -1 0 1; -1 0 1"},
    {"gausian", "1:1 did you mean 'gaussian'"},
    {"Gaussian:0x2", "1:1 neither rows of numbers nor a kernel's name"},
    {"kernel.csv", "1:1 neither rows of numbers nor a kernel's name"},
    {NULL, NULL},
};

static const Case broken[] = {
    {"", "1:1 no weights"},
    {"# nothing\n", "2:1 no weights"},
    {"[]", "1:3 no weights"},
    {"1 2 3\n4 5", "2:4 row 2 has 2, but row 1 has 3"},
    {"1 2\r\n3 4 5", "2:5 row 2 has 3, but row 1 has 2"},
    {"[[1,2],[3]]", "1:10 row 2 has 1"},
    {"[[1,2],[]]", "1:8 this row is empty"},
    {"\u22121 \u22122 \u00e9t\u00e9", "1:7 '\u00e9t\u00e9' is not a number"},
    {"l 2 1\n2 4 2", "1:1 'l' is not a number"},
    {"l 2\n2 4", "1:1 'l' is not a number"},
    {"\u00bc \u00bd \u00bc\n1 1 1", "1:1 '\u00bc' is not a number"},
    {"1,2,1,a note beside it\n2,4,2,", "1:7 'a' is not a number"},
    {"my own blur,1,2,1\n,2,4,2", "1:1 'my' is not a number"},
    {"1 first tap\n2\n1", "1:3 'first' is not a number"},
    {"nan nan nan\n1 1 1", "1:1 'nan' is not a number"},
    {"- - -\n1 1 1", "1:1 a sign must touch"},
    {"#N/A,1\n1,1", "1:1 '#N/A' is not a number"},
    {"1;2;1\n#ДЕЛ/0!;4;2\n1;2;1", "2:1 '#ДЕЛ/0!' is not a number"},
    {"1\n#Н/Д\n1", "2:1 is not a number"},
    {"1,2\n#¿NOMBRE?,4\n1,2", "2:1 is not a number"},
    {"1;2\n#HIÁNYZIK;-4\n1;2", "2:1 is not a number"},
    {"1\t2\n#YOK\t#YOK\n1\t2", "2:1 is not a number"},
    {"1,2\n####,4\n1,2", "2:1 is not a number"},
    {"Err:502,Err:502,1\n1,2,1", "1:1 is not a number"},
    {"O -1 O\n-1 5 -1\n0 -1 0", "1:1 'O' is not a number"},
    {"О -1 О\n-1 5 -1\n0 -1 0", "1:1 is not a number"},
    {"l l l\n1 1 1", "1:1 'l' is not a number"},
    {"O,25;O,5;O,25\n0,5;1;0,5\n0,5;1;0,5", "1:1 'O' is not a number"},
    {"1 1/2\t2 1/4\n1 1/4\t3 1/2", "1:1 one number with a space"},
    {"1\t-2  1/16\n1 1/4\t3", "1:3 one number with a space"},
    {"1 1/2\n2 1/4", "1:1 one number with a space"},
    {"1 296\t2\n2\t1 296", "1:1 one number with a space"},
    {"1 inf", "1:3 'inf' is not a number"},
    {"1 0x10", "1:3 '0x10' is not a number"},
    {"1 2-3", "1:3 '2-3' is not a number"},
    {"1 1.2.3", "1:3 '1.2.3' is not a number"},
    {"1 1e999", "1:3 too large"},
    {"1e308 1e308", "1:1 too large"},
    {"[1e300]*1e300", "1:1 too large"},
    {"1 1/0", "1:3 divides by zero"},
    {"[1 2]/0", "1:6 divides by zero"},
    {"[1 2]/3/4", "1:7 parentheses"},
    {"[1 - 1]", "1:4 a sign must touch"},
    {"[1,,2]", "1:4 a number is missing"},
    {"1,,3\n4,,6", "1:4 is empty"},
    {"1\t\t\n\t1\t\n\t\t1", "2:2 is empty"},
    {"a,b,c\n1,2,\n3,4,", "1:1 has a heading but is empty"},
    {"[[1, 2], [3, 4]", "1:1 never closed"},
    {"[1 2)", "1:5 ']' is missing"},
    {"[[1 2 ... 3 4]]", "1:7 left out"},
    {"[[1 2]\n ...\n [3 4]]", "2:2 left out"},
    {"[[[1],[2]],[[3],[4]]]", "1:12 only rows and columns"},
    {"[[[[[[[[[[1]]]]]]]]]]", "1:9 only rows and columns"},
    {"np.ones((3, 3))", "1:1 functions are not evaluated"},
    {"np.array([[1, 2]]).T", "1:19 more text follows"},
    {"[1 2] [3 4]", "1:7 more text follows"},
    {"Divisor: 16\n1 2 1", "1:1 a divisor or an offset"},
    {"{\"k\": [[1]], \"offset\": 128}", "1:14 remove this member"},
    {"3x3: 1 2 3", "1:1 needs 9 weights, but this has 3"},
    {"2x1: 1 2 3", "1:10 ends before this"},
    {"1: 1; 1: 2", "1:7 a second kernel"},
    {"3x1+3+0: 1 2 3", "1:4 inside the kernel"},
    {"2@: 1 2 3 4", "1:2 rotated copies"},
    {"1: nan", "1:1 no weights"},
    {"256x1: 1", "1:1 from 1 to 255"},
    {"1x99999999999999999999999: 1", "1:3 from 1 to 255"},
    {"Columns 1 and 2:\n1 2\nColumn 4:\n3", "3:1 missing in or before this block"},
    {"1 \xff", "1:3 not valid UTF-8"},
    {NULL, NULL},
};

static const Case ambiguous[] = {
    {"1,2,1,2,4,2,1,2,1", "1:1 put '3x3:' or '9x1:'"},
    {"[1, 2, 1, 2, 4, 2, 1, 2, 1]", "1:1 put '3x3:' or '9x1:'"},
    {"[" NUMPY_LINE "\n " NUMPY_LINE "]", "1:1 put '6x2:' or '12x1:'"},
    {"0,25;0,5;0,25", "1:2 decimal mark or a separator"},
    {"0,5", "1:2 decimal mark or a separator"},
    {"0,25\n1,5\n0,25", "1:2 decimal mark or a separator"},
    {"1,0,05,1,2", "1:4 decimal mark or a separator"},
    {"0,25, 1, 0,25", "1:2 decimal mark or a separator"},
    {"[1,5 2,5 1,5]", "1:3 decimal mark or a separator"},
    {"0,25 0,5 0,25", "1:6 one kind of separator"},
    {"1,2,1 2,4,2 1,2,1", "1:7 one kind of separator"},
    {"1;1 200\n2;3", "1:5 one kind of separator"},
    {"1\t1,296\n2\t3", "1:3 thousands separator"},
    {"1;1.296\n2;3", "1:3 thousands separator"},
    {"0,5;1.5\n2;3", "1:5 use one mark"},
    {"1 2 1; 2 4 2; 1 2 1/16", "1:20 the last weight or all"},
    {"0,1,2\n1,2,1\n2,4,2\n1,2,1", "1:1 column numbers"},
    {"row,a,b,c\n1,1,2,1\n2,2,4,2\n3,1,2,1", "2:1 row numbers"},
    {NULL, NULL},
};

/* A file's extension settles some clashes. */
static const struct {
  const char *suffix;
  Case test;
} files[] = {
    {".csv", {"0,25;0,5;1", "0.25 0.5 1"}},
    {".CSV", {"1;2;3", "1 2 3"}},
    {".csv", {"1 2 3; 4 5 -6", SIX}},
    {".csv", {"1,3,3,1", "1 3 3 1"}},
    {".mat", {"# name: k\n# type: matrix\n# rows: 2\n# columns: 3\n 1 2 3\n 4 5 -6\n", SIX}},
    {".mat", {"3 2\n1 2 3\n4 5 -6\n", SIX " / 1 + 0"}},
    {".mat", {"3 2 9\n1 2 3\n4 5 -6\n", SIX " / 9 + 0"}},
    {".mat", {"3,2,0.5,51\n1,2,3\n4,5,-6\n", SIX " / 0.5 + 0.2"}},
    {".mat", {"3 3 9\n1 1 1\n1 1 1", "1:1 says 3x3, but its rows make 3x2"}},
    {".mat", {"1 1 0\n1", "1:5 divides by zero"}},
};

static char *describe(const GcKernel *kernel) {
  g_autofree char *weights = gc_kernel_to_text(kernel, FALSE);
  GString *text = g_string_new(weights);

  if (kernel->has_divisor)
    gc_text_append_number(g_string_append(text, " / "), kernel->divisor);
  if (kernel->has_offset)
    gc_text_append_number(g_string_append(text, " + "), kernel->offset);
  return g_string_free(text, FALSE);
}

static GcKernel *load(const Case *test, const char *suffix, GError **error) {
  g_autofree char *pattern = g_strconcat("kernel-XXXXXX", suffix, NULL), *path = NULL;

  g_assert_true(g_close(g_file_open_tmp(pattern, &path, NULL), NULL));
  g_assert_true(g_file_set_contents(path, test->text, -1, NULL));

  GcKernel *kernel = gc_kernel_load(path, error);

  g_assert_true(kernel || g_str_has_prefix((*error)->message, path));
  g_unlink(path);
  return kernel;
}

static gboolean is_wanted_error(const Case *test, const GError *error, const GcPosition *where) {
  g_auto(GStrv) parts = g_strsplit_set(test->wanted, ": ", 3);

  if (g_strv_length(parts) < 3)
    return FALSE;

  g_autofree char *place = g_strdup_printf("line %s, column %s: ", parts[0], parts[1]);
  g_autofree char *position = where ? g_strdup_printf("%d:%d ", where->line, where->column) : NULL;

  return g_error_matches(error, GC_ERROR, GC_ERROR_INPUT) && strstr(error->message, place) &&
         strstr(error->message, parts[2]) && (!where || g_str_has_prefix(test->wanted, position));
}

/* Reads the text from a file with the extension @suffix, unless that is NULL. */
static void check(const Case *test, const char *suffix) {
  g_autoptr(GError) error = NULL;
  GcPosition where = {0, 0};
  g_autoptr(GcKernel) kernel =
      suffix ? load(test, suffix, &error) : gc_kernel_parse(test->text, &where, &error);
  g_autofree char *got = kernel ? describe(kernel) : g_strdup(error->message);

  if (kernel ? error || strcmp(got, test->wanted) != 0
             : !is_wanted_error(test, error, suffix ? NULL : &where)) {
    g_printerr("%.200s\n  gave:   %s\n  wanted: %s\n", test->text, got, test->wanted);
    g_test_fail();
  }
}

static void test_cases(gconstpointer cases) {
  for (const Case *test = cases; test->text; test++)
    check(test, NULL);
}

static void test_files(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
    check(&files[i].test, files[i].suffix);
}

/* Text that is cut anywhere gives a kernel or an error, never both or neither. */
static void test_cut_short(void) {
  const Case *const lists[] = {grids, spreadsheets, programs, headers, factors, broken, ambiguous};

  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (const Case *test = lists[i]; test->text; test++)
      for (size_t length = 0; test->text[length]; length++) {
        g_autofree char *text = g_strndup(test->text, length);
        g_autoptr(GError) error = NULL;
        g_autoptr(GcKernel) kernel = gc_kernel_parse(text, NULL, &error);

        g_assert_true((kernel == NULL) != (error == NULL));
      }
}

static void check_round_trip(const GcKernel *kernel) {
  for (int multiline = 0; multiline < 2; multiline++) {
    g_autofree char *text = gc_kernel_to_text(kernel, multiline);
    g_autoptr(GError) error = NULL;
    g_autoptr(GcKernel) read = gc_kernel_parse(text, NULL, &error);

    g_assert_no_error(error);
    g_assert_cmpint(read->width, ==, kernel->width);
    g_assert_cmpint(read->origin_x, ==, kernel->origin_x);
    g_assert_cmpint(read->origin_y, ==, kernel->origin_y);
    g_assert_false(read->has_divisor || read->has_offset);
    g_assert_cmpmem(read->weights, sizeof(double) * read->width * read->height, kernel->weights,
                    sizeof(double) * kernel->width * kernel->height);
  }
}

static void check_round_trips(int width, int height) {
  g_autoptr(GcKernel) kernel = gc_kernel_new(width, height);

  /* Small whole numbers are the ones that could pass for a header or for labels. */
  for (int i = 0; i < width * height; i++)
    kernel->weights[i] = i;
  check_round_trip(kernel);
  for (int i = 0; i < width * height; i++)
    kernel->weights[i] = ldexp(g_test_rand_double_range(-1, 1), g_test_rand_int_range(-1070, 1000));
  check_round_trip(kernel);
  kernel->origin_x = width - 1;
  kernel->origin_y = 0;
  check_round_trip(kernel);
}

static void test_round_trip(void) {
  for (int width = 1; width <= 9; width++)
    for (int height = 1; height <= 9; height++)
      check_round_trips(width, height);
  check_round_trips(GC_KERNEL_MAX_SIDE, 1);
  check_round_trips(1, GC_KERNEL_MAX_SIDE);
  check_round_trips(GC_KERNEL_MAX_SIDE, GC_KERNEL_MAX_SIDE);
}

static void check_repeated(const char *piece, gsize times, const char *wanted) {
  g_autoptr(GString) text = g_string_new(NULL);

  for (gsize i = 0; i < times; i++)
    g_string_append(text, piece);
  check(&(Case){.text = text->str, .wanted = wanted}, NULL);
}

static void test_limits(void) {
  check_repeated("1 ", 256, "1:511 at most 255 columns");
  check_repeated("1,", 256, "1:511 at most 255 columns");
  check_repeated("1\n", 256, "256:1 at most 255 rows");
  check_repeated("1 ", GC_TEXT_MAX_BYTES / 2 + 1, "1:1 limit of 8 MB");
}

static void test_named_kernels(void) {
  const char *const keep_brightness[] = {"identity", "box",     "box5",   "gaussian", "gaussian5",
                                         "sharpen",  "unsharp", "emboss", NULL};

  for (const GcNamedKernel *named = gc_named_kernels; named->name; named++) {
    g_autoptr(GcKernel) kernel = gc_kernel_parse(named->name, NULL, NULL);

    check(&(Case){.text = named->name, .wanted = named->text}, NULL);
    g_assert_cmpint(kernel->width, ==, kernel->height);
    if (g_strv_contains(keep_brightness, named->name))
      g_assert_cmpfloat(gc_kernel_sum(kernel), >, 0);
    else
      g_assert_cmpfloat(gc_kernel_sum(kernel), ==, 0);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/kernel/grids", grids, test_cases);
  g_test_add_data_func("/kernel/spreadsheets", spreadsheets, test_cases);
  g_test_add_data_func("/kernel/programs", programs, test_cases);
  g_test_add_data_func("/kernel/headers", headers, test_cases);
  g_test_add_data_func("/kernel/factors", factors, test_cases);
  g_test_add_data_func("/kernel/names", names, test_cases);
  g_test_add_data_func("/kernel/broken", broken, test_cases);
  g_test_add_data_func("/kernel/ambiguous", ambiguous, test_cases);
  g_test_add_func("/kernel/files", test_files);
  g_test_add_func("/kernel/cut-short", test_cut_short);
  g_test_add_func("/kernel/round-trip", test_round_trip);
  g_test_add_func("/kernel/limits", test_limits);
  g_test_add_func("/kernel/named-kernels", test_named_kernels);
  return g_test_run();
}
