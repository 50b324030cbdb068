#include "batch/picture/colour.h"

#include "batch/picture/samples.h"
#include "batch/picture/shaper.h"
#include "engine/base/error.h"
#include "engine/base/vectorised.h"
#include "icc/profiles.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum { MAX_COLOURS = 4 };

static cmsColorSpaceSignature space_of(const GcPage *page) {
  return page->model == GC_GREY   ? cmsSigGrayData
         : page->model == GC_CMYK ? cmsSigCmykData
         : page->model == GC_LAB  ? cmsSigLabData
                                  : cmsSigRgbData;
}

static cmsUInt32Number pixel_type(cmsColorSpaceSignature space) {
  return space == cmsSigGrayData   ? TYPE_GRAY_DBL
         : space == cmsSigCmykData ? TYPE_CMYK_DBL
         : space == cmsSigLabData  ? TYPE_Lab_DBL
                                   : TYPE_RGB_DBL;
}

/* NULL if the page has none, or one for other colours than its own, which viewers ignore. */
static GcProfile *own_profile(const GcPage *page) {
  if (page->model == GC_LAB)
    return cmsCreateLab4Profile(NULL);

  g_autoptr(GcProfile) profile = gc_profile_open(gc_page_data(page, GC_BLOCK_PROFILE));

  return profile && cmsGetColorSpace(profile) == space_of(page) ? g_steal_pointer(&profile) : NULL;
}

typedef struct {
  const GcPage *from, *to;
  GcTransform *transform; /* NULL if at most the curve changes */
  int colours;            /* after the transform */
  gboolean linear;        /* after the transform */
  gboolean whole_rows;    /* the transform alone converts the stored rows */
  const GcShaper *shaper; /* a faster transform; may be NULL */
} Conversion;

static gboolean is_plain(const GcPage *page) {
  return page->model == GC_RGB && page->kind == GC_UNSIGNED && page->bits <= 16 &&
         !page->premultiplied && page->extra_bands == 0;
}

static cmsUInt32Number stored_type(const GcPage *page) {
  return page->bits > 8 ? (page->alpha ? TYPE_RGBA_16 : TYPE_RGB_16)
                        : (page->alpha ? TYPE_RGBA_8 : TYPE_RGB_8);
}

static gboolean plan_conversion(Conversion *conversion, GError **error) {
  const GcPage *from = conversion->from, *to = conversion->to;
  g_autoptr(GcProfile) source = own_profile(from);
  GBytes *wanted = gc_page_data(to, GC_BLOCK_PROFILE);
  gboolean grey = from->model == GC_GREY;

  conversion->colours = grey ? 1 : 3;
  conversion->linear = from->linear;
  if (!source || (wanted && wanted == gc_page_data(from, GC_BLOCK_PROFILE)))
    return TRUE;

  g_autoptr(GBytes) bytes =
      wanted ? g_bytes_ref(wanted) : gc_profile_with_curve(NULL, grey, to->linear);
  g_autoptr(GcProfile) target = gc_profile_open(bytes);
  cmsUInt32Number in = pixel_type(space_of(from)), out = grey ? TYPE_GRAY_DBL : TYPE_RGB_DBL;
  cmsUInt32Number flags = cmsFLAGS_BLACKPOINTCOMPENSATION;

  conversion->linear = to->linear;
  conversion->whole_rows = is_plain(from) && is_plain(to) && from->alpha == to->alpha;
  if (conversion->whole_rows) {
    in = stored_type(from);
    out = stored_type(to);
    /* For 16 bits lcms2 optimises with a table, which is levels off at the gamut's edge. */
    flags |= cmsFLAGS_COPY_ALPHA | (from->bits > 8 || to->bits > 8 ? cmsFLAGS_NOOPTIMIZE : 0);
    conversion->shaper =
        from->bits > 8 ? gc_shaper_find(gc_page_data(from, GC_BLOCK_PROFILE), bytes) : NULL;
  }
  conversion->transform =
      cmsCreateTransform(source, in, target, out, INTENT_RELATIVE_COLORIMETRIC, flags);
  if (!conversion->transform)
    return gc_fail(error, GC_ERROR_FAILED, _("Its colour profile is damaged"));
  return TRUE;
}

/* sRGB's curve, from IEC 61966-2-1. */
static double to_linear(double v) {
  return v > 0.04045 ? pow((v + 0.055) / 1.055, 2.4) : v / 12.92;
}

static double from_linear(double v) {
  return v > 0.04045 / 12.92 ? 1.055 * pow(v, 1 / 2.4) - 0.055 : v * 12.92;
}

/* From the page's own colours to grey or RGB. */
static void transform_colour(const Conversion *conversion, const double *pixel, double *colour) {
  const GcPage *from = conversion->from;
  double in[MAX_COLOURS];

  memcpy(in, pixel, sizeof *in * (size_t)gc_page_colours(from));
  if (from->model == GC_LAB) {
    double span = from->bits > 8 ? 65535.0 / 256 : 255;

    in[0] *= 100;
    in[1] = in[1] * span - 128;
    in[2] = in[2] * span - 128;
  } else if (from->model == GC_CMYK && conversion->transform) {
    for (int c = 0; c < 4; c++)
      in[c] *= 100;
  } else if (from->model == GC_CMYK) {
    for (int c = 0; c < 3; c++)
      in[c] = (1 - in[c]) * (1 - in[3]);
  }
  if (conversion->transform)
    cmsDoTransform(conversion->transform, in, colour, 1);
  else
    memcpy(colour, in, sizeof *in * (size_t)conversion->colours);
}

static void convert_pixel(const Conversion *conversion, const double *in, double *out) {
  const GcPage *from = conversion->from, *to = conversion->to;
  const GcColorSpace srgb = GC_SRGB;
  int colours = gc_page_colours(to), n = conversion->colours;
  const double *rest = in + gc_page_colours(from);
  double colour[3] = {0}, cover = from->alpha && !to->alpha ? CLAMP(*rest, 0, 1) : 1;
  /* As in GIMP, colours are mixed in linear light. */
  gboolean mixes = cover < 1 || colours < n, linear = conversion->linear;

  transform_colour(conversion, in, colour);
  for (int c = 0; c < n; c++) {
    if (!linear && (mixes || to->linear))
      colour[c] = to_linear(colour[c]);
    if (cover < 1)
      colour[c] = colour[c] * cover + 1 - cover;
  }
  if (colours < n)
    colour[0] = (colour[0] * srgb.luma[0] + colour[1] * srgb.luma[1] + colour[2] * srgb.luma[2]) /
                GC_LUMA_UNIT;
  for (int c = 0; c < colours; c++) {
    double value = colour[c % n];

    *out++ = (linear || mixes) && !to->linear ? from_linear(value) : value;
  }
  if (to->alpha)
    *out++ = *rest;
  /* A colour under no alpha must not become light that is added. */
  if (to->premultiplied && !from->premultiplied && *rest == 0)
    memset(out - 1 - colours, 0, sizeof *out * (size_t)colours);
  memcpy(out, rest + (from->alpha ? 1 : 0), sizeof *out * (size_t)to->extra_bands);
}

static gboolean is_8_or_16_bits(const GcPage *page) {
  return page->kind == GC_UNSIGNED && page->bits <= 16 && !page->premultiplied;
}

static gboolean changes_only_depth(const Conversion *conversion) {
  const GcPage *from = conversion->from, *to = conversion->to;

  return !conversion->transform && is_8_or_16_bits(from) && is_8_or_16_bits(to) &&
         gc_page_type(from) != gc_page_type(to) && from->model == to->model &&
         from->linear == to->linear && from->alpha == to->alpha &&
         from->extra_bands == to->extra_bands;
}

GC_VECTORISED static void change_depth(const void *restrict from, void *restrict to, size_t n,
                                       gboolean narrows) {
  if (narrows)
    for (size_t i = 0; i < n; i++)
      ((guint8 *)to)[i] = (guint8)((((const guint16 *)from)[i] + 128u) / 257);
  else
    for (size_t i = 0; i < n; i++)
      ((guint16 *)to)[i] = (guint16)(((const guint8 *)from)[i] * 257);
}

static double convert_no_data(const GcPage *from, const GcPage *to) {
  double sample = 0, value = 0;
  GcPage one = {
      .width = 1, .height = 1, .kind = from->kind, .bits = from->bits, .pixels = (guint8 *)&sample};

  gc_sample_set(&one, 0, from->no_data);
  gc_samples_load(&one, 0, &value);
  one.kind = to->kind;
  one.bits = to->bits;
  gc_samples_store(&one, 0, &value);
  return gc_sample_get(&one, 0);
}

gboolean gc_page_convert(GcPage *page, const GcPage *to, GError **error) {
  g_autoptr(GcPage) result = gc_page_copy(to);
  Conversion conversion = {.from = page, .to = to};
  gboolean planned = gc_page_allocate(result, error) && plan_conversion(&conversion, error);
  g_autoptr(GcTransform) transform G_GNUC_UNUSED = conversion.transform;
  const GcShaper *shaper = conversion.shaper;

  if (!planned)
    return FALSE;

  g_autofree double *in = gc_samples_new_row(page), *out = gc_samples_new_row(result);
  size_t in_bands = (size_t)gc_page_bands(page), out_bands = (size_t)gc_page_bands(to);

  for (int y = 0; y < page->height; y++) {
    if (shaper) {
      gc_shaper_convert(shaper, page, result, y);
      continue;
    }
    if (changes_only_depth(&conversion)) {
      change_depth(gc_page_row(page, y), gc_page_row(result, y), in_bands * (size_t)page->width,
                   page->bits > 8);
      continue;
    }
    if (conversion.whole_rows) {
      cmsDoTransform(conversion.transform, gc_page_row(page, y), gc_page_row(result, y),
                     (cmsUInt32Number)page->width);
      continue;
    }
    gc_samples_load(page, y, in);
    for (size_t x = 0; x < (size_t)page->width; x++)
      convert_pixel(&conversion, in + x * in_bands, out + x * out_bands);
    gc_samples_store(result, y, out);
  }
  if (page->has_no_data)
    result->no_data = convert_no_data(page, to);
  gc_page_swap(page, result);
  return TRUE;
}
