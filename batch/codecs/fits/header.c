/* The keywords are those of Greisen and Calabretta, "Representations of world coordinates in FITS",
 * of Shupe's SIP polynomials, and of IRAF. FITS counts from 1 at the centre of the bottom left. */
#include "batch/codecs/fits/header.h"

#include <math.h>

enum { KEY_BYTES = 8, VALUE_AT = 10, VALUE_BYTES = 20 };

gboolean gc_fits_holds_gps(const char *card) {
  return g_regex_match_simple(
      "^(OBSGEO-|SITE(LAT|LON|ELEV|ALT|NAME)|(LAT|LONG?|ALT|ELEV)[-_]OBS|"
      "(OBS|GEO|TEL)[-_]?(LAT|LON|ELEV)|(OBS|GEO)[-_]?ALT|LATITUDE|LONGITUD|GPS|"
      "HIERARCH .*GEO(LAT|LON|ELEV))",
      card, G_REGEX_RAW, 0);
}

/* A new coordinate is the old one times `scale`, plus `shift`. Further axes stay. */
typedef struct {
  double scale[2], shift[2];
} Change;

static double scale_of(const Change *change, int axis) {
  return axis == 1 || axis == 2 ? change->scale[axis - 1] : 1;
}

/* Whether @key matches @pattern, whose first two groups are then @numbers. */
static gboolean key_is(const char *key, const char *pattern, int numbers[2]) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;

  if (!g_regex_match(regex, key, 0, &match))
    return FALSE;
  for (int i = 0; i < 2; i++) {
    g_autofree char *group = g_match_info_fetch(match, i + 1);

    numbers[i] = group ? (int)g_ascii_strtoll(group, NULL, 10) : 0;
  }
  return TRUE;
}

static double follow_number(const char *key, double value, const Change *change) {
  const double mean_scale = sqrt(change->scale[0] * change->scale[1]);
  int n[2] = {0};

  if (key_is(key, "(?:CRPIX|LTV)([12])[A-Z]?$", n))
    return value * change->scale[n[0] - 1] + change->shift[n[0] - 1];
  if (key_is(key, "(?:CDELT|PIXSIZE)([12])[A-Z]?$", n))
    return value / scale_of(change, n[0]);
  if (key_is(key, "CD(\\d+)_(\\d+)[A-Z]?$", n) || key_is(key, "CD(\\d{3})(\\d{3})$", n))
    return value / scale_of(change, n[1]);
  if (key_is(key, "PC(\\d+)_(\\d+)[A-Z]?$", n) || key_is(key, "PC(\\d{3})(\\d{3})$", n))
    return value * scale_of(change, n[0]) / scale_of(change, n[1]);
  if (key_is(key, "LTM(\\d)_(\\d)$", n))
    return value * scale_of(change, n[0]);
  if (key_is(key, "[AB]P?_(\\d+)_(\\d+)$", n))
    return value * change->scale[key[0] == 'B'] / pow(change->scale[0], n[0]) /
           pow(change->scale[1], n[1]);
  if (key_is(key, "[XY]PIXSZ$", n))
    return value / change->scale[key[0] == 'Y'];
  if (key_is(key, "IMAGE[WH]$", n))
    return NAN;
  /* A pixel holds the mean of those that it replaces, so an object's sum goes with the area. */
  if (key_is(key, "PIXAR_(?:SR|A2)$|PHOT(?:FLAM|FNU)$", n))
    return value / (mean_scale * mean_scale);
  if (key_is(key, "MAGZ(?:ERO|PT?)$|PHOTZP$|ZEROPT$", n))
    return value + 5 * log10(mean_scale);
  return key_is(key, "(?:PIXSCALE|SECPIX[12]?|PIXSCAL[12])$", n) ? value / mean_scale : value;
}

/* These keys give detector sections, distortion tables, a plate solution or a colour mosaic. */
static gboolean cannot_follow(const char *key, const Change *change) {
  const gboolean keeps_mosaic = change->scale[0] == 1 && change->scale[1] == 1 &&
                                fmod(change->shift[0], 2) == 0 && fmod(change->shift[1], 2) == 0;
  int n[2];

  return key_is(key, "(?:DATA|BIAS|TRIM|CCD|DET|AMP)SEC|C[PQ]DIS|D2IM|CNPIX|D[PQ][12]$", n) ||
         (!keeps_mosaic && key_is(key, "BAYERPAT$", n));
}

static void append_number(GString *cards, const char *key, double value, const char *comment) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *card = g_strdup_printf("%-*s= %*s%s%s", KEY_BYTES, key, VALUE_BYTES,
                                          g_ascii_formatd(text, sizeof text, "%.13E", value),
                                          comment ? " " : "", comment ? comment : "");

  g_string_append_printf(cards, "%-*.*s", GC_FITS_CARD_BYTES, GC_FITS_CARD_BYTES, card);
}

static void follow_card(GString *cards, const char *card, const char *key, const Change *change) {
  g_autofree char *text = g_strdelimit(g_strdup(card + VALUE_AT), "Dd", 'E');
  char *end = NULL;
  const double old = g_ascii_strtod(text, &end);
  const double value = card[KEY_BYTES] == '=' && end > text ? follow_number(key, old, change) : old;

  if (value == old)
    g_string_append_len(cards, card, GC_FITS_CARD_BYTES);
  else if (isfinite(value))
    append_number(cards, key, value, strchr(card + VALUE_AT, '/'));
}

/* CRPIX defaults to 0 and CDELT to 1, which is wrong after the change. */
static void add_defaults(GString *cards, GHashTable *keys, const Change *change) {
  for (const char *version = " " G_CSET_A_2_Z; *version; version++)
    for (int axis = 1; axis <= 2; axis++) {
      g_autofree char *type = g_strchomp(g_strdup_printf("CTYPE%d%c", axis, *version));
      g_autofree char *pixel = g_strchomp(g_strdup_printf("CRPIX%d%c", axis, *version));
      g_autofree char *step = g_strchomp(g_strdup_printf("CDELT%d%c", axis, *version));
      g_autofree char *first = g_strchomp(g_strdup_printf("CD1_%d%c", axis, *version));
      g_autofree char *second = g_strchomp(g_strdup_printf("CD2_%d%c", axis, *version));
      const gboolean has_matrix =
          g_hash_table_contains(keys, first) || g_hash_table_contains(keys, second);

      if (!g_hash_table_contains(keys, type) && !g_hash_table_contains(keys, pixel))
        continue;
      if (!g_hash_table_contains(keys, pixel))
        append_number(cards, pixel, change->shift[axis - 1], NULL);
      if (!g_hash_table_contains(keys, step) && !has_matrix && change->scale[axis - 1] != 1)
        append_number(cards, step, 1 / change->scale[axis - 1], NULL);
    }
}

static Change find_change(const GcGeometry *geometry) {
  double zero[] = {-0.5, geometry->stored[1] + 0.5};

  gc_geometry_map(geometry, FALSE, zero);
  return (Change){{gc_geometry_scale(geometry, 0), gc_geometry_scale(geometry, 1)},
                  {zero[0] + 0.5, geometry->result[1] - zero[1] + 0.5}};
}

void gc_fits_follow(GcPage *page, const GcEdit *edit) {
  GcBlock *block = gc_page_find(page, GC_FITS_IMAGE_CARDS);

  if (!block || !edit->recipe)
    return;

  const Change change = find_change(edit->geometry);
  const gboolean moves = gc_geometry_moves(edit->geometry);
  g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GString *cards = g_string_new(NULL);
  gsize size = 0;
  const char *old = g_bytes_get_data(block->data, &size);

  for (gsize at = 0; at + GC_FITS_CARD_BYTES <= size; at += GC_FITS_CARD_BYTES) {
    g_autofree char *card = g_strndup(old + at, GC_FITS_CARD_BYTES);
    g_autofree char *key = g_strchomp(g_strndup(card, KEY_BYTES));

    g_hash_table_add(keys, g_strdup(key));
    /* These are the extremes of the old pixels. */
    if (g_str_equal(key, "DATAMIN") || g_str_equal(key, "DATAMAX"))
      continue;
    if (moves && cannot_follow(key, &change))
      gc_edit_note_stale(edit, key);
    else if (moves)
      follow_card(cards, card, key, &change);
    else
      g_string_append_len(cards, card, GC_FITS_CARD_BYTES);
  }
  if (moves)
    add_defaults(cards, keys, &change);
  gc_block_replace(block, g_string_free_to_bytes(cards));
  if (g_bytes_get_size(block->data) == 0)
    g_ptr_array_remove(page->blocks, block);
}

/* By the standard, a table starts with these cards, and has at most 999 columns. */
static gboolean is_damaged_table(const char *cards, gsize size) {
  static const char *const patterns[] = {
      "^XTENSION= *' *\\w*TABLE", "^BITPIX *= *8\\b",
      "^NAXIS *= *2\\b",          "^NAXIS1 *= *\\d+ *(/|$)",
      "^NAXIS2 *= *\\d+ *(/|$)",  "^PCOUNT *= *\\d+ *(/|$)",
      "^GCOUNT *= *1\\b",         "^TFIELDS *= *0*\\d{1,3} *(/|$)"};

  for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
    const gsize at = MIN(i * GC_FITS_CARD_BYTES, size);
    g_autofree char *card = g_strndup(cards + at, MIN(GC_FITS_CARD_BYTES, size - at));

    if (!g_regex_match_simple(patterns[i], card, G_REGEX_RAW, 0))
      return i > 0;
  }
  return FALSE;
}

gboolean gc_fits_header_is_unsafe(GBytes *bytes) {
  gsize size = 0;
  const char *cards = g_bytes_get_data(bytes, &size);
  gboolean is_rice = FALSE, has_empty_blocks = FALSE;

  for (gsize at = 0; at + GC_FITS_CARD_BYTES <= size; at += GC_FITS_CARD_BYTES) {
    g_autofree char *card = g_ascii_strup(cards + at, GC_FITS_CARD_BYTES);
    const char *value = strchr(card, '=');
    const double number = value ? g_ascii_strtod(value + 1, NULL) : 1;

    if (g_str_has_prefix(card, "END ") || (at == 0 && !g_str_has_prefix(card, "XTENSION")))
      break;
    if ((at == 0 && is_damaged_table(cards, size)) ||
        (g_str_has_prefix(card, "ZTILE") && g_ascii_isdigit(card[5]) && number < 1) ||
        (g_str_has_prefix(card, "ZNAXIS") && g_ascii_isdigit(card[6]) && number < 1))
      return TRUE;
    is_rice |= g_str_has_prefix(card, "ZCMPTYPE") && strstr(card, "RICE");
    has_empty_blocks |= g_str_has_prefix(card, "ZVAL1 ") && number < 1;
  }
  return is_rice && has_empty_blocks;
}
