#include "batch/picture/stated-colours.h"

#include "icc/profiles.h"

#include <math.h>

/* H.273's numbers for curves. */
enum {
  UNSPECIFIED = 2,
  GAMMA_22 = 4,
  GAMMA_28 = 5,
  LINEAR = 8,
  SRGB = 13,
  PQ = 16,
  CINEMA = 17,
  HLG = 18
};

#define D65 0.3127, 0.3290
#define PNG_UNIT 1e5

static const GcPrimaries srgb = {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, {D65}}};
static const GcPrimaries adobe_rgb = {{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, {D65}}};

/* By H.273's numbers: the first NTSC, PAL, today's NTSC twice, film, BT.2020, XYZ, P3 for cinemas
 * and for displays, and EBU 3213. */
static const struct {
  int number;
  GcPrimaries primaries;
} coded_primaries[] = {
    {4, {{{0.670, 0.330}, {0.210, 0.710}, {0.140, 0.080}, {0.310, 0.316}}}},
    {5, {{{0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}, {D65}}}},
    {6, {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {D65}}}},
    {7, {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, {D65}}}},
    {8, {{{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, {0.310, 0.316}}}},
    {9, {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, {D65}}}},
    {10, {{{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}}}},
    {11, {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}}},
    {12, {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {D65}}}},
    {22, {{{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}, {D65}}}},
};

typedef struct {
  GcPrimaries primaries;
  double gamma; /* as gc_profile_new() takes it */
} Statement;

/* NULL unless the page has that block, with at least @size bytes. */
static GBytes *find(const GcPage *page, guint32 id, gsize size) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if ((block->kind == GC_BLOCK_COLOUR || block->kind == GC_BLOCK_HINT) && block->id == id &&
        g_bytes_get_size(block->data) >= size)
      return block->data;
  }
  return NULL;
}

static guint32 number_in(GBytes *bytes, int index, int size, gboolean big_endian) {
  const guint8 *data = g_bytes_get_data(bytes, NULL);

  return (guint32)gc_unpack(data + (gsize)index * (gsize)size, size, big_endian);
}

/* Viewers show television's curves as sRGB's. */
static void read_code_points(GBytes *points, Statement *statement) {
  guint32 curve = number_in(points, 1, 1, TRUE);

  for (size_t i = 0; i < G_N_ELEMENTS(coded_primaries); i++)
    if (coded_primaries[i].number == (int)number_in(points, 0, 1, TRUE))
      statement->primaries = coded_primaries[i].primaries;
  statement->gamma = curve == GAMMA_22   ? 2.2
                     : curve == GAMMA_28 ? 2.8
                     : curve == CINEMA   ? 2.6
                     : curve == LINEAR   ? 1
                     : curve == PQ       ? GC_CURVE_PQ
                     : curve == HLG      ? GC_CURVE_HLG
                                         : GC_CURVE_SRGB;
}

static void read_png(const GcPage *page, Statement *statement) {
  GBytes *points = find(page, GC_ID_CHROMATICITIES, 8 * sizeof(guint32));
  GBytes *gamma = find(page, GC_ID_GAMMA, sizeof(guint32));

  /* PNG's cHRM lists white first. */
  for (int i = 0; points && i < 8; i++)
    statement->primaries.xy[(i / 2 + 3) % 4][i % 2] = number_in(points, i, 4, TRUE) / PNG_UNIT;
  if (gamma && number_in(gamma, 0, 4, TRUE) > 0)
    statement->gamma = PNG_UNIT / number_in(gamma, 0, 4, TRUE);
  /* PNG's writers state sRGB to old readers as a gamma of 2.2. */
  if (fabs(statement->gamma - 2.2) < 0.01 &&
      fabs(statement->primaries.xy[1][0] - srgb.xy[1][0]) < 0.001)
    statement->gamma = 0;
}

static void read_exr(GBytes *floats, Statement *statement) {
  for (int i = 0; i < 8; i++) {
    guint32 bits = number_in(floats, i, 4, FALSE);
    float number = 0;

    memcpy(&number, &bits, sizeof number);
    statement->primaries.xy[i / 2][i % 2] = number;
  }
}

/* "PRIMARIES= 0.64 0.33 ..." */
static void read_radiance(GBytes *line, Statement *statement) {
  g_autofree char *text = gc_bytes_to_text(line);
  char *next = text + strlen("PRIMARIES=");

  for (int i = 0; i < 8; i++)
    statement->primaries.xy[i / 2][i % 2] = g_ascii_strtod(next, &next);
}

static Statement read_statement(const GcPage *page) {
  Statement statement = {.primaries = srgb, .gamma = page->linear ? 1 : 0};
  GBytes *points = find(page, GC_ID_CODE_POINTS, 2);
  GBytes *exr = find(page, GC_ID_EXR_PRIMARIES, 8 * sizeof(float));
  GBytes *radiance = find(page, GC_ID_RADIANCE_PRIMARIES, strlen("PRIMARIES="));

  if (points)
    read_code_points(points, &statement);
  else if (exr)
    read_exr(exr, &statement);
  else if (radiance)
    read_radiance(radiance, &statement);
  else if (find(page, GC_ID_ADOBE_RGB_MARK, 0))
    statement = (Statement){.primaries = adobe_rgb, .gamma = 563.0 / 256};
  else if (!find(page, GC_ID_SRGB, 0))
    read_png(page, &statement);
  return statement;
}

static gboolean is_statement(const GcBlock *block) {
  return block->kind == GC_BLOCK_COLOUR ||
         (block->kind == GC_BLOCK_HINT &&
          (block->id == GC_ID_SRGB || block->id == GC_ID_ADOBE_RGB_MARK));
}

static gboolean has_statement(const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++)
    if (is_statement(page->blocks->pdata[i]))
      return TRUE;
  return FALSE;
}

void gc_page_add_code_points(GcPage *page, int primaries, int curve) {
  const guint8 points[] = {(guint8)primaries, (guint8)curve, 0, TRUE};

  if (primaries > UNSPECIFIED || (curve != SRGB && curve != UNSPECIFIED))
    gc_page_add_stored(page, GC_BLOCK_COLOUR, NULL, GC_ID_CODE_POINTS,
                       g_bytes_new(points, sizeof points));
}

gboolean gc_page_states_colours(const GcPage *page) {
  return page->linear || gc_page_block(page, GC_BLOCK_PROFILE) || has_statement(page);
}

/* Code points come before a profile, as PNG's third edition says. */
GBytes *gc_page_stated_profile(const GcPage *page) {
  GBytes *own = find(page, GC_ID_CODE_POINTS, 2) ? NULL : gc_page_data(page, GC_BLOCK_PROFILE);
  g_autoptr(GBytes) profile = own ? g_bytes_ref(own) : NULL;

  if (!own && has_statement(page)) {
    const Statement statement = read_statement(page);

    profile = gc_profile_new(&statement.primaries, statement.gamma, page->model == GC_GREY);
  }
  return profile && !gc_profile_is_srgb(profile) ? g_steal_pointer(&profile) : NULL;
}

void gc_page_state_by_profile(GcPage *page) {
  GBytes *profile = gc_page_stated_profile(page);

  if (profile || find(page, GC_ID_CODE_POINTS, 2))
    gc_page_remove(page, GC_BLOCK_PROFILE);
  for (guint i = page->blocks->len; i-- > 0;)
    if (is_statement(page->blocks->pdata[i]))
      g_ptr_array_remove_index(page->blocks, i);
  if (profile)
    gc_page_add(page, GC_BLOCK_PROFILE, NULL, profile);
}

gboolean gc_page_is_hdr(const GcPage *page) {
  GBytes *points = find(page, GC_ID_CODE_POINTS, 2);
  guint32 curve = points ? number_in(points, 1, 1, TRUE) : 0;

  return curve == PQ || curve == HLG;
}
