#include "batch/picture/page.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static void block_free(gpointer data) {
  GcBlock *block = data;

  g_free(block->name);
  g_bytes_unref(block->data);
  g_bytes_unref(block->stored);
  g_free(block);
}

static gpointer block_copy(gconstpointer source, gpointer unused G_GNUC_UNUSED) {
  GcBlock *block = g_memdup2(source, sizeof *block);

  block->name = g_strdup(block->name);
  g_bytes_ref(block->data);
  if (block->stored)
    g_bytes_ref(block->stored);
  return block;
}

GcPage *gc_page_new(void) {
  GcPage *page = g_new(GcPage, 1);

  *page = (GcPage){.bits = 8, .blocks = g_ptr_array_new_with_free_func(block_free)};
  return page;
}

GcPage *gc_page_copy(const GcPage *page) {
  GcPage *copy = g_memdup2(page, sizeof *page);

  copy->blocks = g_ptr_array_copy(page->blocks, block_copy, NULL);
  copy->pixels = NULL;
  return copy;
}

void gc_page_free(GcPage *page) {
  g_ptr_array_unref(page->blocks);
  g_free(page->pixels);
  g_free(page);
}

void gc_page_swap(GcPage *a, GcPage *b) {
  const GcPage old = *a;

  *a = *b;
  *b = old;
}

int gc_page_colours(const GcPage *page) {
  return page->model == GC_GREY || page->model == GC_INDEXED ? 1 : page->model == GC_CMYK ? 4 : 3;
}

int gc_page_bands(const GcPage *page) {
  return gc_page_colours(page) + (page->alpha ? 1 : 0) + page->extra_bands;
}

GcType gc_page_type(const GcPage *page) {
  if (page->kind == GC_FLOATING)
    return page->bits <= 32 ? GC_FLOAT : GC_DOUBLE;
  return page->bits <= 8 ? GC_U8 : page->bits <= 16 ? GC_U16 : GC_U32;
}

gboolean gc_page_is_plain_bytes(const GcPage *page) {
  return page->kind == GC_UNSIGNED && page->bits == 8 && !page->alpha && page->extra_bands == 0 &&
         (page->model == GC_GREY || page->model == GC_RGB);
}

const GcPaletteEntry *gc_page_palette(const GcPage *page, size_t *n_entries) {
  GBytes *palette = gc_page_data(page, GC_BLOCK_PALETTE);

  *n_entries = palette ? g_bytes_get_size(palette) / sizeof(GcPaletteEntry) : 0;
  return palette ? g_bytes_get_data(palette, NULL) : NULL;
}

gboolean gc_page_has_transparency(const GcPage *page) {
  size_t n_entries = 0;
  const GcPaletteEntry *palette = gc_page_palette(page, &n_entries);

  for (size_t i = 0; i < n_entries; i++)
    if (palette[i].rgba[3] < G_MAXUINT16)
      return TRUE;
  return page->alpha;
}

size_t gc_page_row_bytes(const GcPage *page) {
  return (size_t)page->width * (size_t)gc_page_bands(page) *
         (size_t)gc_type_bytes(gc_page_type(page));
}

guint8 *gc_page_row(const GcPage *page, int y) {
  return page->pixels + (size_t)y * gc_page_row_bytes(page);
}

gboolean gc_page_allocate(GcPage *page, GError **error) {
  page->pixels = g_try_malloc_n((gsize)page->height, gc_page_row_bytes(page));
  if (!page->pixels)
    return gc_fail(error, GC_ERROR_MEMORY, _("There is not enough memory for %d x %d pixels"),
                   page->width, page->height);
  return TRUE;
}

GcBlock *gc_page_add(GcPage *page, GcBlockKind kind, const char *name, GBytes *data) {
  GcBlock *block = g_new(GcBlock, 1);

  *block = (GcBlock){.kind = kind, .name = g_strdup(name), .data = data};
  g_ptr_array_add(page->blocks, block);
  return block;
}

GcBlock *gc_page_add_stored(GcPage *page, GcBlockKind kind, const char *name, guint32 id,
                            GBytes *stored) {
  GcBlock *block = gc_page_add(page, kind, name, g_bytes_ref(stored));

  block->id = id;
  block->stored = stored;
  return block;
}

void gc_block_replace(GcBlock *block, GBytes *data) {
  const gboolean is_stored_bare = block->stored == block->data;

  if (g_bytes_equal(block->data, data)) {
    g_bytes_unref(data);
    return;
  }
  g_bytes_unref(block->stored);
  block->stored = is_stored_bare ? g_bytes_ref(data) : NULL;
  g_bytes_unref(block->data);
  block->data = data;
}

const char *gc_block_name(const GcBlock *block) {
  if (block->name)
    return block->name;
  return block->kind == GC_BLOCK_XMP         ? "XMP"
         : block->kind == GC_BLOCK_IPTC      ? "IPTC"
         : block->kind == GC_BLOCK_EXIF      ? "EXIF"
         : block->kind == GC_BLOCK_PHOTOSHOP ? _("Photoshop resources")
         : block->kind == GC_BLOCK_COLOUR    ? _("colour description")
                                             : _("comment");
}

GcBlock *gc_page_block(const GcPage *page, GcBlockKind kind) {
  for (guint i = 0; i < page->blocks->len; i++) {
    GcBlock *block = page->blocks->pdata[i];

    if (block->kind == kind)
      return block;
  }
  return NULL;
}

GcBlock *gc_page_find(const GcPage *page, guint32 id) {
  for (guint i = 0; i < page->blocks->len; i++)
    if (((const GcBlock *)page->blocks->pdata[i])->id == id)
      return page->blocks->pdata[i];
  return NULL;
}

GBytes *gc_page_data(const GcPage *page, GcBlockKind kind) {
  const GcBlock *block = gc_page_block(page, kind);

  return block ? block->data : NULL;
}

void gc_page_remove(GcPage *page, GcBlockKind kind) {
  for (guint i = page->blocks->len; i-- > 0;)
    if (((const GcBlock *)page->blocks->pdata[i])->kind == kind)
      g_ptr_array_remove_index(page->blocks, i);
}

gboolean gc_resolution_is_set(const GcResolution *resolution) {
  return gc_rational_value(resolution->x) > 0 && gc_rational_value(resolution->y) > 0;
}

double gc_rational_value(GcRational rational) {
  return rational.denominator ? (double)rational.numerator / rational.denominator : 0;
}

GcRational gc_rational_scaled(GcRational rational, double factor) {
  const double value = gc_rational_value(rational) * factor;
  double denominator = 1;

  while (denominator < 1e9 && value * denominator < 4e8 &&
         fabs(value * denominator - round(value * denominator)) > 1e-9 * value * denominator)
    denominator *= 10;
  return (GcRational){(guint32)fmin(round(value * denominator), G_MAXUINT32), (guint32)denominator};
}
