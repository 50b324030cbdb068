/* Sorts a TIFF page's tags into blocks, and back. */
#include "batch/codecs/tiff/tiff.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"
#include "batch/metadata/strip-gps.h"
#include "batch/picture/samples.h"

#include <glib/gi18n-lib.h>

enum { FIRST_PRIVATE = 32768, XP_TITLE = 40091, XP_SUBJECT = 40095, SATELLITE_MODEL = 50844 };

/* How the pixels are stored, and what is true only of those very pixels. */
static const guint16 layout_tags[] = {
    TIFFTAG_OSUBFILETYPE,    TIFFTAG_IMAGEWIDTH,         TIFFTAG_IMAGELENGTH,
    TIFFTAG_BITSPERSAMPLE,   TIFFTAG_COMPRESSION,        TIFFTAG_PHOTOMETRIC,
    TIFFTAG_THRESHHOLDING,   TIFFTAG_FILLORDER,          TIFFTAG_STRIPOFFSETS,
    TIFFTAG_ROWSPERSTRIP,    TIFFTAG_SAMPLESPERPIXEL,    TIFFTAG_STRIPBYTECOUNTS,
    TIFFTAG_PLANARCONFIG,    TIFFTAG_FREEOFFSETS,        TIFFTAG_FREEBYTECOUNTS,
    TIFFTAG_GROUP3OPTIONS,   TIFFTAG_GROUP4OPTIONS,      TIFFTAG_PREDICTOR,
    TIFFTAG_COLORMAP,        TIFFTAG_TILEWIDTH,          TIFFTAG_TILELENGTH,
    TIFFTAG_TILEOFFSETS,     TIFFTAG_TILEBYTECOUNTS,     TIFFTAG_SUBIFD,
    TIFFTAG_INKSET,          TIFFTAG_INKNAMES,           TIFFTAG_NUMBEROFINKS,
    TIFFTAG_DOTRANGE,        TIFFTAG_EXTRASAMPLES,       TIFFTAG_SAMPLEFORMAT,
    TIFFTAG_JPEGTABLES,      TIFFTAG_YCBCRSUBSAMPLING,   TIFFTAG_YCBCRCOEFFICIENTS,
    TIFFTAG_XRESOLUTION,     TIFFTAG_YRESOLUTION,        TIFFTAG_RESOLUTIONUNIT,
    TIFFTAG_LERC_PARAMETERS, TIFFTAG_REFERENCEBLACKWHITE};

typedef struct {
  guint16 first, last;
  const char *name;
} TagRange;

/* Known private tags. Each microscope's tag states a pixel's size in its own way. */
static const struct {
  TagRange range;
  GcBlockKind kind;
  gboolean of_geometry;
} private_tags[] = {
    {{GC_TAG_GEO_SCALE, GC_TAG_GEO_SCALE, N_("map coordinates")}, GC_BLOCK_GPS, FALSE},
    {{GC_TAG_GEO_TIES, GC_TAG_GEO_TIES, N_("map coordinates")}, GC_BLOCK_GPS, FALSE},
    {{34118, 34119, N_("microscope's settings")}, GC_BLOCK_OTHER, TRUE},
    {{GC_TAG_GEO_MATRIX, GC_TAG_GEO_MATRIX, N_("map coordinates")}, GC_BLOCK_GPS, FALSE},
    {{34680, 34683, N_("microscope's settings")}, GC_BLOCK_OTHER, TRUE},
    {{GC_TAG_GEO_KEYS, 34737, N_("map coordinates")}, GC_BLOCK_GPS, FALSE},
    {{GC_TAG_GDAL_METADATA, GC_TAG_NO_DATA, N_("map data")}, GC_BLOCK_OTHER, FALSE},
    {{50341, 50341, N_("camera's hints for printers")}, GC_BLOCK_METADATA, FALSE},
    {{50706, 50837, N_("raw development settings")}, GC_BLOCK_UNKNOWN, FALSE},
    {{GC_TAG_IMAGEJ_LENGTHS, GC_TAG_IMAGEJ_ENTRIES, N_("ImageJ overlays and labels")},
     GC_BLOCK_OTHER,
     FALSE},
    {{SATELLITE_MODEL, SATELLITE_MODEL, N_("map coordinates")}, GC_BLOCK_GPS, TRUE},
    {{51123, 51123, N_("microscope's settings")}, GC_BLOCK_OTHER, TRUE},
    {{50879, 51191, N_("raw development settings")}, GC_BLOCK_UNKNOWN, FALSE},
};

/* These tags point into their file or show the old picture, so no result can have them. */
static const TagRange bound_tags[] = {
    {33628, 33631, N_("MetaMorph settings")},
    {34412, 34412, N_("Zeiss LSM settings")},
    {37724, 37724, N_("Photoshop layers")},
    {65420, 65420, N_("Hamamatsu slide index")},
};

static const struct {
  guint16 id, type;
  GcBlockKind kind;
} portable_tags[] = {
    {TIFFTAG_ICCPROFILE, TIFF_UNDEFINED, GC_BLOCK_PROFILE},
    {TIFFTAG_XMLPACKET, TIFF_BYTE, GC_BLOCK_XMP},
    {TIFFTAG_RICHTIFFIPTC, TIFF_UNDEFINED, GC_BLOCK_IPTC},
    {TIFFTAG_PHOTOSHOP, TIFF_BYTE, GC_BLOCK_PHOTOSHOP},
};

gboolean gc_tiff_is_layout(guint16 id) {
  for (size_t i = 0; i < G_N_ELEMENTS(layout_tags); i++)
    if (layout_tags[i] == id)
      return TRUE;
  return id >= TIFFTAG_JPEGPROC && id <= TIFFTAG_JPEGACTABLES;
}

static gboolean is_hint(const GcTag *tag) {
  return tag->id == TIFFTAG_SUBFILETYPE || tag->id == TIFFTAG_PAGENUMBER ||
         tag->id == TIFFTAG_MINSAMPLEVALUE || tag->id == TIFFTAG_MAXSAMPLEVALUE ||
         tag->id == TIFFTAG_SMINSAMPLEVALUE || tag->id == TIFFTAG_SMAXSAMPLEVALUE;
}

/* Aperio's scanners give the sizes of the slide and of a pixel there. */
static gboolean describes_slide(const GcTag *tag) {
  return tag->id == TIFFTAG_IMAGEDESCRIPTION && gc_bytes_start_with(tag->value, "Aperio ", 7);
}

/* Whether @tag means the same in another format's EXIF. */
static gboolean is_exif(const GcTag *tag) {
  if (is_hint(tag) || gc_tiff_describes_stack(tag) || describes_slide(tag))
    return FALSE;
  return tag->id < FIRST_PRIVATE || tag->id == TIFFTAG_COPYRIGHT || tag->child ||
         (tag->id >= XP_TITLE && tag->id <= XP_SUBJECT);
}

/* ImageMagick cuts the IPTC tag short, and has all the records among Photoshop's resources. */
static void complete_iptc(GcPage *page, const GcIfd *ifd) {
  const GcTag *resources = gc_ifd_find(ifd, TIFFTAG_PHOTOSHOP);
  GcBlock *block = gc_page_block(page, GC_BLOCK_IPTC);
  g_autoptr(GBytes) records = resources ? gc_iptc_from_resources(resources->value) : NULL;

  if (records && !block)
    gc_page_add(page, GC_BLOCK_IPTC, NULL, g_steal_pointer(&records));
  else if (records && g_bytes_get_size(records) > g_bytes_get_size(block->data))
    gc_block_replace(block, g_steal_pointer(&records));
}

static gboolean read_special(GcPage *page, const GcTag *tag) {
  for (size_t i = 0; i < G_N_ELEMENTS(portable_tags); i++)
    if (portable_tags[i].id == tag->id) {
      gc_page_add_stored(page, portable_tags[i].kind, NULL, tag->id, g_bytes_ref(tag->value));
      return TRUE;
    }
  for (size_t i = 0; i < G_N_ELEMENTS(bound_tags); i++)
    if (tag->id >= bound_tags[i].first && tag->id <= bound_tags[i].last) {
      gc_page_add(page, GC_BLOCK_OTHER, _(bound_tags[i].name), g_bytes_ref(tag->value));
      return TRUE;
    }
  return FALSE;
}

static void name_private(GcBlock *block) {
  const char *what =
      block->kind == GC_BLOCK_HINT ? _("page details") : _("private application data");

  for (size_t i = 0; i < G_N_ELEMENTS(private_tags); i++)
    if (block->id >= private_tags[i].range.first && block->id <= private_tags[i].range.last) {
      what = _(private_tags[i].range.name);
      block->kind = private_tags[i].kind;
      block->of_geometry = private_tags[i].of_geometry;
      break;
    }
  /* Translators: what a tag holds, and its number. It follows "lost its". */
  block->name = g_strdup_printf(_("%s (TIFF tag %d)"), what, (int)block->id);
}

static void read_private(GcPage *page, const GcTag *tag) {
  GcBlock *block = gc_page_add_stored(page, is_hint(tag) ? GC_BLOCK_HINT : GC_BLOCK_UNKNOWN, NULL,
                                      tag->id, g_bytes_ref(tag->value));

  block->type = tag->type;
  block->big_endian = tag->big_endian;
  block->of_depth = block->of_bands =
      is_hint(tag) && tag->id != TIFFTAG_SUBFILETYPE && tag->id != TIFFTAG_PAGENUMBER;
  if (gc_tiff_describes_stack(tag) || describes_slide(tag)) {
    block->kind = GC_BLOCK_OTHER;
    block->name = g_strdup(_("description of the stack"));
    block->of_geometry = describes_slide(tag);
    return;
  }
  name_private(block);
  if (tag->id == GC_TAG_GDAL_METADATA &&
      gc_block_holds_gps(&(GcBlock){.kind = GC_BLOCK_METADATA, .data = tag->value}))
    block->kind = GC_BLOCK_GPS;
  if (tag->type == TIFF_IFD || tag->type == TIFF_IFD8)
    g_clear_pointer(&block->stored, g_bytes_unref);
}

/* FALSE if no sample of the page can have that value. */
static gboolean read_no_data(GcPage *page, const GcIfd *ifd, const GcTag *tag) {
  g_autofree char *text = gc_bytes_to_text(tag->value);
  char *end = NULL;
  double number = g_ascii_strtod(text, &end), sample = 0;
  const GcPage one = {.kind = page->kind, .bits = page->bits, .pixels = (guint8 *)&sample};

  gc_sample_set(&one, 0, number);
  page->no_data = gc_sample_get(&one, 0);
  page->has_no_data =
      end > text && page->bits % 8 == 0 && page->model <= GC_RGB &&
      gc_ifd_number(ifd, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB) != PHOTOMETRIC_MINISWHITE &&
      (page->kind == GC_FLOATING || page->no_data == number);
  return page->has_no_data;
}

void gc_tiff_read_tags(GcPage *page, const GcIfd *ifd, gboolean big_endian) {
  g_autoptr(GcIfd) exif = gc_ifd_new();

  page->resolution = gc_ifd_resolution(ifd);
  for (guint i = 0; i < ifd->len; i++) {
    const GcTag *tag = ifd->pdata[i];

    if (gc_tiff_is_layout(tag->id) || read_special(page, tag) ||
        (tag->id == GC_TAG_NO_DATA && read_no_data(page, ifd, tag)))
      continue;
    /* A second description is a tag of its own, which EXIF has no room for. */
    if (is_exif(tag) && !gc_ifd_find(exif, tag->id))
      gc_ifd_set(exif, tag);
    else
      read_private(page, tag);
  }
  if (page->has_no_data || gc_page_block(page, GC_BLOCK_GPS))
    page->meaning = GC_MEASUREMENT;
  complete_iptc(page, ifd);
  if (exif->len == 0)
    return;
  if (gc_resolution_is_set(&page->resolution))
    gc_ifd_set_resolution(exif, &page->resolution);
  if (gc_exif_maker_note(exif))
    page->maker_note_at = gc_exif_maker_note(exif)->offset;
  gc_page_add(page, GC_BLOCK_EXIF, NULL, gc_exif_new(exif, big_endian));
}

/* The tag keeps its type, and does not replace others of its number. */
static void add_private(GcIfd *tags, const GcBlock *block) {
  g_autoptr(GcIfd) alone = gc_ifd_new();

  gc_ifd_set_bytes(alone, (guint16)block->id, block->type, block->stored);
  ((GcTag *)alone->pdata[0])->big_endian = block->big_endian;
  /* Readers take the first of two descriptions. */
  g_ptr_array_insert(tags, block->kind == GC_BLOCK_OTHER ? 0 : -1,
                     g_ptr_array_steal_index(alone, 0));
}

static void add_portable(GcIfd *tags, const GcBlock *block) {
  g_autofree char *comment = block->kind == GC_BLOCK_COMMENT ? gc_bytes_to_text(block->data) : NULL;

  for (size_t i = 0; i < G_N_ELEMENTS(portable_tags); i++)
    if (portable_tags[i].kind == block->kind &&
        (block->kind != GC_BLOCK_PHOTOSHOP || gc_photoshop_has_own(block->data)))
      gc_ifd_set_bytes(tags, portable_tags[i].id, portable_tags[i].type, block->data);
  if (comment && !gc_ifd_find(tags, TIFFTAG_IMAGEDESCRIPTION))
    gc_ifd_set_text(tags, TIFFTAG_IMAGEDESCRIPTION, comment);
}

GcIfd *gc_tiff_make_tags(const GcPage *page) {
  GcIfd *tags = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));
  char no_data[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = tags->len; i-- > 0;)
    if (gc_tiff_is_layout(((const GcTag *)tags->pdata[i])->id))
      g_ptr_array_remove_index(tags, i);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (block->stored && block->type)
      add_private(tags, block);
    else
      add_portable(tags, block);
  }
  if (page->has_no_data)
    gc_ifd_set_text(tags, GC_TAG_NO_DATA, g_ascii_dtostr(no_data, sizeof no_data, page->no_data));
  if (gc_resolution_is_set(&page->resolution))
    gc_ifd_set_resolution(tags, &page->resolution);
  return tags;
}
