#include "engine/tables/cube.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/base/text.h"

#include <glib/gi18n-lib.h>

#define BLANKS " \t"

typedef struct {
  GcLutHeader header;
  GByteArray *result; /* space for the header, then the points so far */
  size_t n_points;
  int line;
  GError **error;
} Reader;

static G_GNUC_PRINTF(2, 3) gboolean fail(const Reader *r, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *cause = g_strdup_vprintf(format, args);
  va_end(args);
  return gc_fail(r->error, GC_ERROR_INPUT, _("line %d: %s"), r->line, cause);
}

/* The rest of the line must be exactly @n numbers. */
static gboolean read_numbers(const Reader *r, const char *at, float *numbers, int n) {
  for (int i = 0; i <= n; i++) {
    char *end = NULL;

    at += strspn(at, BLANKS);
    if ((i == n) != (!*at || *at == '#'))
      return fail(r, _("the number of values here must be %d"), n);
    if (i == n)
      break;
    double number = g_ascii_strtod(at, &end);
    if (end == at || !strchr(BLANKS "#", *end) || !(fabs(number) <= 1e30)) {
      g_autofree char *word = g_utf8_make_valid(at, (gssize)MIN(strcspn(at, BLANKS), 30));

      return fail(r, _("\"%s\" is not a number"), word);
    }
    numbers[i] = (float)number;
    at = end;
  }
  return TRUE;
}

static gboolean read_size(const Reader *r, const char *at, GcLutAxes *axes, int most) {
  float size = 0;

  if (!read_numbers(r, at, &size, 1))
    return FALSE;
  if (size < 2 || size > (float)most || size != floorf(size))
    return fail(r, _("the size is %g, but must be a whole number from 2 to %d"), size, most);
  axes->size = (int)size;
  return TRUE;
}

static gboolean read_range(const Reader *r, const char *at, GcLutAxes *axes) {
  float ends[2] = {0};

  if (!read_numbers(r, at, ends, 2))
    return FALSE;
  for (int c = 0; c < 3; c++) {
    axes->low[c] = ends[0];
    axes->high[c] = ends[1];
  }
  return TRUE;
}

static gboolean is_word(const char *at, size_t length, const char *word) {
  return strlen(word) == length && g_ascii_strncasecmp(at, word, length) == 0;
}

static gboolean read_keyword(Reader *r, const char *at) {
  GcLutAxes *curves = &r->header.curves, *cube = &r->header.cube;
  size_t n = strcspn(at, BLANKS "\"");

  if (is_word(at, n, "TITLE"))
    return TRUE;
  if (r->n_points > 0)
    return fail(r, _("there is text among the points"));
  if (is_word(at, n, "LUT_1D_SIZE"))
    return read_size(r, at + n, curves, GC_CUBE_MAX_LENGTH);
  if (is_word(at, n, "LUT_3D_SIZE"))
    return read_size(r, at + n, cube, GC_CUBE_MAX_SIDE);
  if (is_word(at, n, "LUT_1D_INPUT_RANGE"))
    return read_range(r, at + n, curves);
  if (is_word(at, n, "LUT_3D_INPUT_RANGE"))
    return read_range(r, at + n, cube);
  if (is_word(at, n, "DOMAIN_MIN"))
    return read_numbers(r, at + n, curves->low, 3) && read_numbers(r, at + n, cube->low, 3);
  if (is_word(at, n, "DOMAIN_MAX"))
    return read_numbers(r, at + n, curves->high, 3) && read_numbers(r, at + n, cube->high, 3);

  /* Skipping a keyword, such as LUT_IN_VIDEO_RANGE, could change what the points mean. */
  g_autofree char *word = g_utf8_make_valid(at, (gssize)MIN(n, 30));

  return fail(r, _("the keyword \"%s\" is not supported"), word);
}

static gboolean check_header(const Reader *r) {
  const GcLutHeader *h = &r->header;

  if (gc_lut_count(h) == 0)
    return fail(r, _("LUT_1D_SIZE or LUT_3D_SIZE must come before the points"));
  for (int c = 0; c < 3; c++)
    if (!(h->curves.high[c] - h->curves.low[c] > 1e-20f &&
          h->cube.high[c] - h->cube.low[c] > 1e-20f))
      return fail(r, _("the domain above this line ends before it starts"));
  return TRUE;
}

static gboolean read_line(Reader *r, const char *at) {
  float point[3];

  at += strspn(at, BLANKS);
  if (!*at || *at == '#')
    return TRUE;
  if (g_ascii_isalpha(*at))
    return read_keyword(r, at);
  if ((r->n_points == 0 && !check_header(r)) || !read_numbers(r, at, point, 3))
    return FALSE;
  if (++r->n_points > gc_lut_count(&r->header))
    return fail(r, _("there are more points than the %lu that its size gives"),
                (unsigned long)gc_lut_count(&r->header));
  g_byte_array_append(r->result, (const guint8 *)point, sizeof point);
  return TRUE;
}

static gboolean read_lines(Reader *r, const char *bytes, size_t length) {
  g_autofree char *text = gc_text_decode(bytes, length, r->error);

  for (char *rest = text; rest && *rest;) {
    r->line++;
    if (!read_line(r, strsep(&rest, "\n")))
      return FALSE;
  }
  return text != NULL;
}

GBytes *gc_cube_parse(const char *bytes, size_t length, GError **error) {
  const GcLutAxes unit = {.high = {1, 1, 1}};
  g_autoptr(GByteArray) result = g_byte_array_set_size(g_byte_array_new(), sizeof(GcLutHeader));
  Reader r = {.header = {unit, unit}, .result = result, .error = error};

  /* The largest cubes have more lines than the decoder takes at once. */
  for (size_t part = 0; length > 0; bytes += part, length -= part) {
    const char *end = length > GC_TEXT_MAX_BYTES ? memrchr(bytes, '\n', GC_TEXT_MAX_BYTES) : NULL;

    part = end ? (size_t)(end + 1 - bytes) : length;
    if (!read_lines(&r, bytes, part))
      return NULL;
  }
  r.line = MAX(r.line, 1);
  if (r.n_points == 0) {
    fail(&r, _("it holds no points"));
    return NULL;
  }
  if (r.n_points < gc_lut_count(&r.header)) {
    fail(&r, _("the file ends after %lu of its %lu points"), (unsigned long)r.n_points,
         (unsigned long)gc_lut_count(&r.header));
    return NULL;
  }
  memcpy(result->data, &r.header, sizeof r.header);
  return g_byte_array_free_to_bytes(g_steal_pointer(&result));
}
