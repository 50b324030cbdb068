#include "batch/direct/lettering.h"

#include "batch/codecs/vips.h"

#include <glib/gi18n-lib.h>

/* In pixels. The shadow is sized by the font, and the font by the whole text. */
enum { TRIAL_FONT = 40, LARGEST_FONT = 600, LONGER_SIDE = 1800, MAX_CHARACTERS = 500 };
#define SHADOW_SIGMA 0.06
#define SHADOW_STRENGTH 0.75f

static GcImage *set_type(const char *text, int font) {
  g_autofree char *markup = g_markup_escape_text(text, -1);
  g_autofree char *name = g_strdup_printf("sans %d", font);
  GcImage *letters = NULL;

  return vips_text(&letters, markup, "font", name, "dpi", 72, "align", VIPS_ALIGN_CENTRE, NULL) == 0
             ? letters
             : NULL;
}

/* A band for the letters, and one for their shadow. */
static GcImage *draw(const char *text) {
  g_autoptr(GcImage) trial = set_type(text, TRIAL_FONT), padded = NULL, shadow = NULL;

  if (!trial)
    return NULL;

  const int font =
      CLAMP(TRIAL_FONT * LONGER_SIDE / MAX(trial->Xsize, trial->Ysize), 4, LARGEST_FONT);
  const int pad = (int)(2.5 * SHADOW_SIGMA * font) + 1;
  g_autoptr(GcImage) letters = set_type(text, font);
  GcImage *both = NULL;

  if (!letters ||
      vips_embed(letters, &padded, pad, pad, letters->Xsize + 2 * pad, letters->Ysize + 2 * pad,
                 NULL) ||
      vips_gaussblur(padded, &shadow, SHADOW_SIGMA * font, "min_ampl", 0.03, NULL) ||
      vips_bandjoin2(padded, shadow, &both, NULL))
    return NULL;
  return both;
}

GcPage *gc_lettering_new(const char *text, GError **error) {
  const gboolean is_text =
      g_utf8_validate(text, -1, NULL) && g_utf8_strlen(text, -1) <= MAX_CHARACTERS;
  g_autoptr(GcImage) image = is_text ? draw(text) : NULL;
  g_autoptr(GcPage) page = gc_page_new();

  if (!image) {
    gc_fail(error, GC_ERROR_INPUT,
            _("it must be UTF-8 of at most %d characters, with something that a font on this "
              "computer can show"),
            MAX_CHARACTERS);
    return NULL;
  }
  page->width = image->Xsize;
  page->height = image->Ysize;
  page->bits = 8;
  page->model = GC_GREY;
  page->alpha = TRUE;
  if (!gc_page_allocate(page, error) || !gc_vips_read(image, 0, page, error))
    return NULL;
  for (guint8 *p = page->pixels; p < gc_page_row(page, page->height); p += 2) {
    const float white = p[0],
                alpha = white + (1 - white / 255) * MIN(p[1] * 2.f, 255) * SHADOW_STRENGTH;

    p[0] = (guint8)(white / MAX(alpha, 1) * 255 + 0.5f);
    p[1] = (guint8)(alpha + 0.5f);
  }
  return g_steal_pointer(&page);
}
