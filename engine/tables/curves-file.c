/* The files of GIMP's Curves. The old format has a line of 17 points for each curve, from 0 to 255.
 * The new one is nested lists, in which each (channel NAME) is followed by its (curve ...). */
#include "engine/tables/curves.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"
#include "engine/base/text.h"

#include <glib/gi18n-lib.h>

enum { OLD_POINTS = 17, MAX_NUMBERS = 2 * GC_CURVE_LENGTH };

typedef struct {
  const char *text, *at;
  const char *start; /* of the last word */
  GcCurves *curves;
  GError **error;
} Reader;

#define FAIL(reader, ...)                                                                          \
  gc_text_fail((reader)->error, NULL, (reader)->text, (reader)->start, __VA_ARGS__)

/* Moves over a word, a bracket or a quoted name. FALSE at the end of the text. */
static gboolean advance(Reader *r) {
  while (g_ascii_isspace(*r->at) || *r->at == '#')
    r->at += *r->at == '#' ? strcspn(r->at, "\n") : 1;
  r->start = r->at;
  if (*r->at == '"') {
    for (r->at++; *r->at && *r->at != '"'; r->at++)
      r->at += r->at[0] == '\\' && r->at[1];
    r->at += *r->at == '"';
  } else {
    r->at += *r->at == '(' || *r->at == ')' ? 1 : strcspn(r->at, "() \t\n");
  }
  return r->at > r->start;
}

static gboolean is_word(const Reader *r, const char *word) {
  return strlen(word) == (size_t)(r->at - r->start) && strncmp(r->start, word, strlen(word)) == 0;
}

static gboolean read_numbers(Reader *r, double *numbers, int n, double min, double max) {
  for (int i = 0; i < n; i++) {
    char *end = NULL;

    if (!advance(r))
      return FAIL(r, _("the file is cut short"));
    numbers[i] = g_ascii_strtod(r->start, &end);
    if (end != r->at || !(numbers[i] >= min && numbers[i] <= max))
      return FAIL(r, _("a number from %g to %g belongs here"), min, max);
  }
  return TRUE;
}

/* A point with a negative x is not in use. */
static gboolean plot(Reader *r, int curve, double *numbers, int count, double top) {
  int n = 0;

  for (int i = 0; i + 1 < count; i += 2) {
    if (numbers[i] < 0)
      continue;
    numbers[n++] = numbers[i] / top;
    numbers[n++] = MAX(numbers[i + 1], 0) / top;
    if (n > 2 && numbers[n - 2] < numbers[n - 4])
      return FAIL(r, _("the points of this curve are not in order"));
  }
  gc_curves_plot(r->curves, curve, numbers, n / 2);
  return TRUE;
}

static gboolean parse_old(Reader *r) {
  double numbers[2 * OLD_POINTS] = {0};

  for (int curve = 0; curve < GC_N_CURVES; curve++)
    if (!read_numbers(r, numbers, 2 * OLD_POINTS, -1, 255) ||
        !plot(r, curve, numbers, 2 * OLD_POINTS, 255))
      return FALSE;
  return !advance(r) || FAIL(r, _("there are more than five curves"));
}

static gboolean read_points(Reader *r, int curve) {
  double count = 0, numbers[MAX_NUMBERS] = {0};

  return read_numbers(r, &count, 1, 0, MAX_NUMBERS) &&
         read_numbers(r, numbers, (int)count, -1, 1) && plot(r, curve, numbers, (int)count, 1);
}

/* The samples follow the points. A curve that was drawn freehand has only samples. */
static gboolean read_samples(Reader *r, int curve) {
  double count = 0, numbers[GC_CURVE_LENGTH] = {0};

  if (!read_numbers(r, &count, 1, GC_CURVE_LENGTH, GC_CURVE_LENGTH) ||
      !read_numbers(r, numbers, GC_CURVE_LENGTH, 0, 1))
    return FALSE;
  for (int i = 0; i < GC_CURVE_LENGTH; i++)
    r->curves->samples[curve][i] = (float)numbers[i];
  gc_curves_update_bent(r->curves, curve);
  return TRUE;
}

/* @seen is a mask of the curves read so far. */
static gboolean read_channel(Reader *r, int *curve, unsigned *seen) {
  advance(r);
  for (*curve = 0; *curve < GC_N_CURVES && !is_word(r, gc_channel_names[*curve]);)
    ++*curve;
  if (*curve == GC_N_CURVES)
    return FAIL(r, _("this is not one of GIMP's channels"));
  if (*seen >> *curve & 1)
    return FAIL(r, _("the file holds several settings. Export one of them from GIMP's Curves."));
  *seen |= 1u << *curve;
  return TRUE;
}

static gboolean parse_new(Reader *r) {
  gboolean read = TRUE, has_curve = FALSE;
  int depth = 0, curve = GC_CURVE_VALUE;
  unsigned seen = 0;

  while (read && advance(r)) {
    if (is_word(r, ")") && --depth < 0)
      return FAIL(r, _("this bracket closes nothing"));
    if (!is_word(r, "("))
      continue;
    depth++;
    advance(r);
    if (is_word(r, "channel")) {
      read = read_channel(r, &curve, &seen);
    } else if (is_word(r, "linear") || is_word(r, "trc")) {
      r->curves->linear = advance(r) && (is_word(r, "yes") || is_word(r, "linear"));
    } else if (is_word(r, "points") || is_word(r, "samples")) {
      read = has_curve = is_word(r, "points") ? read_points(r, curve) : read_samples(r, curve);
    }
  }
  if (read && depth > 0)
    return FAIL(r, _("the file is cut short"));
  if (read && !has_curve)
    return gc_fail(r->error, GC_ERROR_INPUT, _("it holds no curve"));
  return read;
}

gboolean gc_curves_parse(const char *text, GcCurves *curves, GError **error) {
  Reader reader = {.text = text, .at = text, .curves = curves, .error = error}, first = reader;

  *curves = (GcCurves){0};
  advance(&first);
  if (is_word(&first, "("))
    return parse_new(&reader);
  if (strstr(text, "GIMP Curves File"))
    return parse_old(&reader);
  return FAIL(&first, _("this is not a file that GIMP's Curves exports"));
}

static GcAsset *load(const char *path, GError **error) {
  g_autofree char *text = gc_text_load(path, error);
  GcCurves curves;

  if (!text || !gc_curves_parse(text, &curves, error))
    return NULL;
  return gc_asset_new((GcShape){GC_CURVE_LENGTH, GC_N_CURVES, 1},
                      g_bytes_new(&curves, sizeof curves));
}

static gboolean accepts(const GcAsset *asset) {
  return g_bytes_get_size(asset->bytes) == sizeof(GcCurves);
}

const GcReader gc_curves_reader = {N_("the path of a file that GIMP's Curves exported"), load,
                                   .accepts = accepts};
