/* Sorts a TIFF page's tags into blocks, and back. */
#include "batch/codecs/tiff/tiff.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"

#include <glib/gi18n-lib.h>

enum {
  FIRST_PRIVATE = 32768,
  XP_TITLE = 40091,
  XP_SUBJECT = 40095,
  /* A block that is to fit a JPEG segment can keep a maker note in its place only so far in. */
  MAX_MAKER_NOTE_END = 60000,
};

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

/* What a note calls the private tags that cameras and common programs write. */
static const TagRange private_tags[] = {
    {33550, 33550, N_("map coordinates")},
    {33922, 33922, N_("map coordinates")},
    {34264, 34264, N_("map coordinates")},
    {34735, 34737, N_("map coordinates")},
    {42112, 42113, N_("map data")},
    {50341, 50341, N_("camera's hints for printers")},
    {50706, 50837, N_("raw development settings")},
    {50838, 50839, N_("ImageJ overlays and labels")},
    {50879, 51191, N_("raw development settings")},
};

/* Each points into its file, or shows the old picture, so no result can have it. */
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
};

gboolean gc_tiff_is_layout(guint16 id) {
  for (size_t i = 0; i < G_N_ELEMENTS(layout_tags); i++)
    if (layout_tags[i] == id)
      return TRUE;
  return id >= TIFFTAG_JPEGPROC && id <= TIFFTAG_JPEGACTABLES;
}

/* ImageJ, OME and tifffile keep the stack's shape and calibration there. */
static gboolean describes_stack(const GcTag *tag) {
  gsize size = 0;
  const char *text = g_bytes_get_data(tag->value, &size);

  return tag->id == TIFFTAG_IMAGEDESCRIPTION && size > 0 &&
         (gc_bytes_start_with(tag->value, "ImageJ=", 7) ||
          gc_bytes_start_with(tag->value, "{\"shape\"", 8) || memmem(text, size, "<OME", 4));
}

static gboolean is_hint(const GcTag *tag) {
  return tag->id == TIFFTAG_SUBFILETYPE || tag->id == TIFFTAG_PAGENUMBER ||
         tag->id == TIFFTAG_MINSAMPLEVALUE || tag->id == TIFFTAG_MAXSAMPLEVALUE ||
         tag->id == TIFFTAG_SMINSAMPLEVALUE || tag->id == TIFFTAG_SMAXSAMPLEVALUE;
}

static gboolean is_of_depth(const GcTag *tag) {
  gsize size = 0;
  const char *text = g_bytes_get_data(tag->value, &size);

  if (describes_stack(tag))
    return memmem(text, size, "<OME", 4) != NULL;
  return is_hint(tag) && tag->id != TIFFTAG_SUBFILETYPE && tag->id != TIFFTAG_PAGENUMBER;
}

static gboolean is_geographic(const GcTag *tag) {
  /* GeoTIFF's scale, tie points, matrix and three lists of keys; a satellite's polynomials. */
  static const guint16 ids[] = {33550, 33922, 34264, 34735, 34736, 34737, 50844};

  for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
    if (tag->id == ids[i])
      return TRUE;
  return FALSE;
}

/* Whether it means the same in another format's EXIF. */
static gboolean is_exif(const GcTag *tag) {
  if (is_hint(tag) || describes_stack(tag))
    return FALSE;
  return tag->id < FIRST_PRIVATE || tag->id == TIFFTAG_COPYRIGHT || tag->child ||
         (tag->id >= XP_TITLE && tag->id <= XP_SUBJECT);
}

/* ImageMagick cuts the IPTC tag short, and has all the records among Photoshop's resources. */
static void complete_iptc(GcPage *page, const GcIfd *ifd) {
  const GcTag *resources = gc_ifd_find(ifd, TIFFTAG_PHOTOSHOP);
  GcBlock *block = gc_page_block(page, GC_BLOCK_IPTC);
  gboolean more = FALSE;
  g_autoptr(GBytes) records = resources ? gc_iptc_from_resources(resources->value, &more) : NULL;

  if (!block || !records || g_bytes_get_size(records) <= g_bytes_get_size(block->data))
    return;
  g_bytes_unref(block->data);
  block->data = g_steal_pointer(&records);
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

static char *name_tag(const GcTag *tag) {
  const char *what = is_hint(tag) ? _("page details") : _("data for the program that made it");

  for (size_t i = 0; i < G_N_ELEMENTS(private_tags); i++)
    if (tag->id >= private_tags[i].first && tag->id <= private_tags[i].last)
      what = _(private_tags[i].name);
  /* Translators: what a tag holds, and its number. It follows "lost its". */
  return g_strdup_printf(_("%s (TIFF tag %d)"), what, tag->id);
}

static void read_private(GcPage *page, const GcTag *tag) {
  g_autofree char *name = name_tag(tag);
  GBytes *value = g_bytes_ref(tag->value);
  GcBlock *block = NULL;

  if (tag->type == TIFF_IFD || tag->type == TIFF_IFD8)
    block = gc_page_add(page, GC_BLOCK_OTHER, name, value);
  else if (tag->id == TIFFTAG_PHOTOSHOP)
    block = gc_page_add_stored(page, GC_BLOCK_METADATA, _("Photoshop resources"), tag->id, value);
  else if (describes_stack(tag))
    block = gc_page_add_stored(page, GC_BLOCK_OTHER, _("description of the stack"), tag->id, value);
  else if (is_geographic(tag))
    block = gc_page_add_stored(page, GC_BLOCK_PLACE, name, tag->id, value);
  else
    block = gc_page_add_stored(page, is_hint(tag) ? GC_BLOCK_HINT : GC_BLOCK_OTHER, name, tag->id,
                               value);
  block->of_depth = is_of_depth(tag);
}

static GBytes *make_exif(GcPage *page, GcIfd *tags, gboolean big_endian) {
  GcTag *note = gc_ifd_find(gc_ifd_child(tags, TIFFTAG_EXIFIFD), GC_TAG_MAKER_NOTE);
  GcIfdWriter writer = {.out = g_byte_array_new(), .big_endian = big_endian};
  gsize note_size = note ? g_bytes_get_size(note->value) : 0, start = 8;

  if (note) {
    page->maker_note_at = note->offset;
    note->placed = note->offset >= start && note->offset + note_size <= MAX_MAKER_NOTE_END;
    start = note->placed ? note->offset + note_size : start;
  }
  g_byte_array_set_size(writer.out, (guint)start);
  memset(writer.out->data, 0, start);
  if (note && note->placed && note_size > 0)
    memcpy(writer.out->data + note->offset, g_bytes_get_data(note->value, NULL), note_size);
  gc_ifd_write(&writer, tags);
  gc_ifd_write_header(&writer, writer.out->data);
  return g_byte_array_free_to_bytes(writer.out);
}

void gc_tiff_read_tags(GcPage *page, const GcIfd *ifd, gboolean big_endian) {
  g_autoptr(GcIfd) exif = gc_ifd_new();

  page->resolution = gc_ifd_resolution(ifd);
  for (guint i = 0; i < ifd->len; i++) {
    const GcTag *tag = ifd->pdata[i];

    if (gc_tiff_is_layout(tag->id) || read_special(page, tag))
      continue;
    /* A second description is a tag of its own, which EXIF has no room for. */
    if (is_exif(tag) && !gc_ifd_find(exif, tag->id))
      gc_ifd_set(exif, tag);
    else
      read_private(page, tag);
  }
  complete_iptc(page, ifd);
  if (exif->len == 0)
    return;
  if (gc_resolution_is_set(&page->resolution))
    gc_ifd_set_resolution(exif, &page->resolution);
  gc_page_add(page, GC_BLOCK_EXIF, NULL, make_exif(page, exif, big_endian));
}

/* With the type that it had, and beside any other tag of its number. */
static void copy_tag(GcIfd *tags, const GcIfd *source, const GcBlock *block) {
  for (guint i = 0; i < source->len; i++) {
    const GcTag *tag = source->pdata[i];

    if (tag->value != block->stored)
      continue;

    g_autoptr(GcIfd) alone = gc_ifd_new();

    gc_ifd_set(alone, tag);
    /* Readers take the first of two descriptions. */
    g_ptr_array_insert(tags, gc_ifd_find(source, tag->id) == tag ? 0 : -1,
                       g_ptr_array_steal_index(alone, 0));
  }
}

static void add_portable(GcIfd *tags, const GcBlock *block) {
  for (size_t i = 0; i < G_N_ELEMENTS(portable_tags); i++)
    if (portable_tags[i].kind == block->kind)
      gc_ifd_set_bytes(tags, portable_tags[i].id, portable_tags[i].type, block->data);
  if (block->kind != GC_BLOCK_COMMENT || gc_ifd_find(tags, TIFFTAG_IMAGEDESCRIPTION))
    return;

  g_autoptr(GBytes) text = gc_bytes_unpadded(block->data);
  g_autoptr(GBytes) zero = g_bytes_new_static("", 1);
  g_autoptr(GBytes) ended =
      gc_bytes_prefixed(g_bytes_get_data(text, NULL), g_bytes_get_size(text), zero);

  gc_ifd_set_bytes(tags, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, ended);
}

/* Photoshop's resources may have been edited, and are bytes of one type or another. */
static guint16 type_in(const GcTiffSource *source, const GcPage *page, guint16 id) {
  const GcTag *tag = gc_ifd_find(g_array_index(source->pages, GcTiffPage, page->index).ifd, id);

  return tag && tag->type == TIFF_UNDEFINED ? TIFF_UNDEFINED : TIFF_BYTE;
}

GcIfd *gc_tiff_make_tags(const GcWriter *writer, const GcPage *page) {
  const GcTiffSource *source = writer->same_codec ? writer->source->state : NULL;
  GcIfd *tags = gc_ifd_parse(gc_page_data(page, GC_BLOCK_EXIF));

  for (guint i = tags->len; i-- > 0;)
    if (gc_tiff_is_layout(((const GcTag *)tags->pdata[i])->id))
      g_ptr_array_remove_index(tags, i);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (source && block->stored && block->id == TIFFTAG_PHOTOSHOP)
      gc_ifd_set_bytes(tags, TIFFTAG_PHOTOSHOP, type_in(source, page, TIFFTAG_PHOTOSHOP),
                       block->stored);
    else if (source && block->stored)
      copy_tag(tags, g_array_index(source->pages, GcTiffPage, page->index).ifd, block);
    else
      add_portable(tags, block);
  }
  if (gc_resolution_is_set(&page->resolution))
    gc_ifd_set_resolution(tags, &page->resolution);
  return tags;
}
