#include "batch/picture/samples.h"

#include "engine/base/pixel.h"

#include <math.h>

/* An integer with the bits b stands for ((b ^ sign) - zero) / span. */
typedef struct {
  guint64 sign;
  double zero, span, largest;
} Scale;

/* Signed samples span 0 to 1 as unsigned ones do. At 32 bits that would cost small values their
 * precision in the engine's floats, so there zero stays zero. */
static Scale scale_of(const GcPage *page) {
  int bits = 8 * gc_type_bytes(gc_page_type(page));
  double largest = ldexp(1, bits) - 1;
  guint64 sign = page->kind == GC_SIGNED ? (guint64)1 << (bits - 1) : 0;
  double zero = bits == 32 ? (double)sign : 0;

  return (Scale){.sign = sign, .zero = zero, .span = largest - zero, .largest = largest};
}

void gc_samples_find_units(const GcPage *page, double *black, double *white) {
  const Scale scale = scale_of(page);

  *black = page->kind == GC_SIGNED ? scale.zero - (double)scale.sign : 0;
  *white = page->kind == GC_FLOATING ? 1
           : page->kind == GC_SIGNED ? *black + scale.span
                                     : ldexp(1, page->bits) - 1;
}

static size_t row_length(const GcPage *page) {
  return (size_t)page->width * (size_t)gc_page_bands(page);
}

double *gc_samples_new_row(const GcPage *page) {
  return g_new0(double, row_length(page));
}

/* Colour without alpha is light that is added, as from a flame, and stays as it is. */
static void weigh_colours(const GcPage *page, double *row, gboolean multiply) {
  int colours = gc_page_colours(page), bands = gc_page_bands(page);

  for (double *pixel = row; pixel < row + row_length(page); pixel += bands) {
    double alpha = pixel[colours];

    if (alpha == 0)
      continue;
    for (int c = 0; c < colours; c++)
      pixel[c] = multiply ? pixel[c] * alpha : pixel[c] / alpha;
  }
}

void gc_samples_load(const GcPage *page, int y, double *row) {
  const void *samples = gc_page_row(page, y);
  GcType type = gc_page_type(page);
  Scale scale = scale_of(page);

  for (size_t i = 0, n = row_length(page); i < n; i++)
    if (type == GC_FLOAT)
      row[i] = ((const float *)samples)[i];
    else if (type == GC_DOUBLE)
      row[i] = ((const double *)samples)[i];
    else
      row[i] = ((double)(gc_load_bits(type, samples, i) ^ scale.sign) - scale.zero) / scale.span;
  if (page->premultiplied)
    weigh_colours(page, row, FALSE);
}

static guint64 quantise(const Scale *scale, double value) {
  double level = value * scale->span + scale->zero + 0.5;

  return (guint64)(level > 0 ? MIN(level, scale->largest) : 0) ^ scale->sign;
}

void gc_samples_store(const GcPage *page, int y, double *row) {
  void *samples = gc_page_row(page, y);
  GcType type = gc_page_type(page);
  Scale scale = scale_of(page);

  if (page->premultiplied)
    weigh_colours(page, row, TRUE);
  for (size_t i = 0, n = row_length(page); i < n; i++)
    if (type == GC_FLOAT)
      ((float *)samples)[i] = (float)row[i];
    else if (type == GC_DOUBLE)
      ((double *)samples)[i] = row[i];
    else
      gc_store_bits(type, samples, i, quantise(&scale, row[i]));
}

double gc_samples_white(const GcPage *page) {
  const double largest = gc_type_white(gc_page_type(page));

  return page->kind == GC_SIGNED ? (largest - 1) / 2 : largest;
}

double gc_sample_get(const GcPage *page, size_t index) {
  const GcType type = gc_page_type(page);

  if (page->kind == GC_FLOATING)
    return type == GC_FLOAT ? ((const float *)page->pixels)[index]
                            : ((const double *)page->pixels)[index];

  const guint64 bits = gc_load_bits(type, page->pixels, index);

  if (page->kind == GC_UNSIGNED)
    return (double)bits;
  return type == GC_U8 ? (gint8)bits : type == GC_U16 ? (gint16)bits : (gint32)bits;
}

void gc_sample_set(const GcPage *page, size_t index, double number) {
  const GcType type = gc_page_type(page);
  const double white = gc_samples_white(page), least = page->kind == GC_SIGNED ? -white - 1 : 0;

  if (type == GC_FLOAT)
    ((float *)page->pixels)[index] = (float)number;
  else if (type == GC_DOUBLE)
    ((double *)page->pixels)[index] = number;
  else
    gc_store_bits(type, page->pixels, index,
                  (guint64)(gint64)(isnan(number) ? 0 : floor(CLAMP(number, least, white) + 0.5)));
}

void gc_samples_widen_range(const GcPage *page) {
  const size_t bands = (size_t)gc_page_bands(page), colours = (size_t)gc_page_colours(page);
  const double white = gc_samples_white(page), level = (white + 1) / 256;

  for (size_t i = 0, n = row_length(page) * (size_t)page->height; i < n; i++)
    if (i % bands < colours)
      gc_sample_set(page, i, (gc_sample_get(page, i) / level - 16) / 219 * white);
}

gboolean gc_samples_any_out_of_range(const GcPage *page) {
  const double half_level = 0.5 / G_MAXUINT8;
  g_autofree double *row = gc_samples_new_row(page);

  for (int y = 0; y < page->height; y++) {
    gc_samples_load(page, y, row);
    for (size_t i = 0, n = row_length(page); i < n; i++)
      if ((row[i] < -half_level || row[i] > 1 + half_level) &&
          !(page->has_no_data && row[i] == page->no_data))
        return TRUE;
  }
  return FALSE;
}

void gc_samples_negate_grey(const GcPage *page) {
  GcType type = gc_page_type(page);
  size_t bands = (size_t)gc_page_bands(page);

  for (size_t i = 0, n = row_length(page) * (size_t)page->height; i < n; i += bands)
    if (type == GC_FLOAT)
      ((float *)page->pixels)[i] = 1 - ((float *)page->pixels)[i];
    else if (type == GC_DOUBLE)
      ((double *)page->pixels)[i] = 1 - ((double *)page->pixels)[i];
    else
      gc_store_bits(type, page->pixels, i, ~gc_load_bits(type, page->pixels, i));
}

void gc_samples_swap_order(const GcPage *page, gboolean big_endian) {
  GcType type = gc_page_type(page);
  int unused_bits = 64 - 8 * gc_type_bytes(type);

  if (type == GC_U8 || big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN))
    return;
  for (size_t i = 0, n = row_length(page) * (size_t)page->height; i < n; i++)
    gc_store_bits(type, page->pixels, i,
                  GUINT64_SWAP_LE_BE(gc_load_bits(type, page->pixels, i)) >> unused_bits);
}

void gc_samples_rescale(const GcPage *page, guint32 from, guint32 to) {
  GcType type = gc_page_type(page);

  if (from == to)
    return;
  for (size_t i = 0, n = row_length(page) * (size_t)page->height; i < n; i++) {
    guint64 value = gc_load_bits(type, page->pixels, i);

    gc_store_bits(type, page->pixels, i, (MIN(value, from) * to + from / 2) / from);
  }
}
