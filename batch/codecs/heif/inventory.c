/* Makes a block of every item, property, group, track and box that is not a page's pixels, so that
 * what no library reports still counts as a loss. */
#include "batch/codecs/heif/heif.h"
#include "batch/metadata/exif.h"
#include "batch/picture/stated-colours.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* A property of a few numbers has fewer bytes than this. */
enum { SMALL_PROPERTY = 128 };

gboolean gc_heif_is_page(const GcHeif *heif, const GcHeifItem *item) {
  return item == heif->primary ||
         (gc_heif_is_picture(item) && !item->hidden && !item->is_input && !item->is_thumbnail &&
          !item->is_auxiliary && !item->is_alternative && !g_str_equal(item->type, "tmap"));
}

guint32 gc_heif_box_id(GcBox box) {
  return 1u << 31 | (guint32)(box.at / 8 % G_MAXINT);
}

static double take_fraction(GcCursor *cursor) {
  const double numerator = (gint32)gc_cursor_take(cursor, 4);

  return numerator / (double)gc_cursor_take(cursor, 4);
}

/* clap holds a width, a height, and its centre's offset from the picture's. */
static GcRect read_aperture(GcCursor *cursor, GcRect all) {
  const double width = round(take_fraction(cursor)), height = round(take_fraction(cursor));
  const double left = floor(take_fraction(cursor) + (all.w - width) / 2 + 1e-6);
  const double top = floor(take_fraction(cursor) + (all.h - height) / 2 + 1e-6);

  if (width >= 1 && height >= 1 && left >= -1 && top >= -1 && left + width <= all.w + 1.0 &&
      top + height <= all.h + 1.0 && width <= all.w && height <= all.h)
    return (GcRect){(int)CLAMP(left, 0, all.w - width), (int)CLAMP(top, 0, all.h - height),
                    (int)width, (int)height};
  return all;
}

GcRect gc_heif_crop_page(const GcHeif *heif, GcHeifItem *item, GcPage *page) {
  /* EXIF's orientation after a further quarter turn to the left, or after a further flip. */
  static const int turned[] = {[1] = 8, 5, 6, 7, 4, 1, 2, 3};
  static const int flipped[2][GC_LAST_ORIENTATION + 1] = {{[1] = 4, 3, 2, 1, 8, 7, 6, 5},
                                                          {[1] = 2, 1, 4, 3, 6, 5, 8, 7}};
  GcRect shown = {0, 0, page->width, page->height};

  page->orientation = GC_UPRIGHT;
  for (guint i = 0; item && i < item->properties->len; i++) {
    const GcBox box = g_array_index(item->properties, GcHeifProperty, i).box;
    GcCursor cursor = gc_cursor_in(heif->file, box);

    if (gc_box_is(box, "clap"))
      shown = read_aperture(&cursor, (GcRect){0, 0, page->width, page->height});
    else if (gc_box_is(box, "imir"))
      page->orientation = flipped[gc_cursor_take(&cursor, 1) & 1][page->orientation];
    for (guint64 turns = gc_box_is(box, "irot") ? gc_cursor_take(&cursor, 1) & 3 : 0; turns > 0;
         turns--)
      page->orientation = turned[page->orientation];
  }
  page->width = shown.w;
  page->height = shown.h;
  if (item) {
    page->item = item->id;
    item->page = page;
  }
  return shown;
}

static GcBlock *add_box(const GcHeif *heif, GcPage *page, GcBlockKind kind, GcBox box) {
  g_autofree char *name = g_strdup_printf(_("%s box"), box.type);
  GcBlock *block =
      gc_page_add(page, kind, name, g_bytes_new(heif->file + box.body, box.end - box.body));

  block->id = gc_heif_box_id(box);
  return block;
}

static gboolean has_square_pixels(const GcHeif *heif, GcBox box) {
  GcCursor cursor = gc_cursor_in(heif->file, box);
  const guint64 h_spacing = gc_cursor_take(&cursor, 4);

  return h_spacing == gc_cursor_take(&cursor, 4);
}

static void add_properties(const GcHeif *heif, const GcHeifItem *item) {
  for (guint i = 0; i < item->properties->len; i++) {
    const GcHeifProperty *property = &g_array_index(item->properties, GcHeifProperty, i);
    const GcBox box = property->box;

    if (gc_box_is(box, "hvcC av1C ispe pixi colr irot imir clap rloc a1op a1lx lsel free") ||
        (gc_box_is(box, "pasp") && has_square_pixels(heif, box)))
      continue;
    add_box(heif, item->page,
            gc_box_is(box, "clli mdcv cclv amve reve ndwt")              ? GC_BLOCK_COLOUR
            : gc_box_is(box, "udes altt crtt mdft")                      ? GC_BLOCK_METADATA
            : property->essential || box.end - box.body < SMALL_PROPERTY ? GC_BLOCK_OTHER
                                                                         : GC_BLOCK_UNKNOWN,
            box);
  }
}

/* An erased item holds only zeros. */
static void add_metadata(const GcHeif *heif, const GcHeifItem *item, GcPage *page) {
  g_autoptr(GBytes) data = gc_heif_item_data(heif, item), content = gc_bytes_unpadded(data);
  const GcBlockKind kind = g_str_equal(item->type, "Exif")   ? GC_BLOCK_EXIF
                           : item->is_xmp                    ? GC_BLOCK_XMP
                           : g_str_equal(item->type, "iptc") ? GC_BLOCK_IPTC
                                                             : GC_BLOCK_UNKNOWN;

  if (g_bytes_get_size(content) > 0)
    gc_page_add(page, kind, kind == GC_BLOCK_UNKNOWN ? _("private metadata") : NULL,
                kind == GC_BLOCK_EXIF ? gc_exif_from_box(data) : g_bytes_ref(data))
        ->id = item->id;
}

/* Alpha gets no block, nor does the metadata of tiles, thumbnails and maps. */
static void add_items(const GcHeif *heif, GcPage *primary) {
  g_autoptr(GHashTable) alphas = g_hash_table_new(NULL, NULL);

  for (guint i = 0; i < heif->references->len; i++) {
    const GcHeifReference *reference = &g_array_index(heif->references, GcHeifReference, i);

    g_hash_table_add(alphas, reference->to->alpha);
    if (g_str_equal(reference->type, "cdsc") && reference->to->page &&
        !gc_page_find(reference->to->page, reference->from->id))
      add_metadata(heif, reference->from, reference->to->page);
  }
  for (guint i = 0; i < heif->items->len; i++) {
    const GcHeifItem *item = heif->items->pdata[i];

    if (item->page)
      add_properties(heif, item);
    else if (!gc_heif_is_picture(item) && !item->describes_any)
      add_metadata(heif, item, primary);
    else if (gc_heif_is_picture(item) && !item->is_input && !item->is_thumbnail &&
             !g_hash_table_contains(alphas, item))
      gc_page_add_empty(primary, GC_BLOCK_ATTACHMENT,
                        item->is_auxiliary || item->hidden || g_str_equal(item->type, "tmap")
                            ? _("depth or gain map")
                            : _("further pictures"));
  }
}

void gc_heif_add_blocks(const GcHeif *heif, GcDocument *document) {
  GcPage *primary =
      heif->primary && heif->primary->page ? heif->primary->page : gc_document_page(document, 0);
  const GcBox groups = gc_box_find(heif->file, heif->meta, GC_FULL_BOX, "grpl");
  size_t end = 0;

  add_items(heif, primary);
  GC_FOR_EACH_BOX (group, heif->file, groups.body, groups.end)
    if (!gc_box_is(group, "altr"))
      add_box(heif, primary, GC_BLOCK_OTHER, group);
  GC_FOR_EACH_BOX (track, heif->file, heif->movie.body, heif->movie.end)
    if (gc_box_is(track, "trak") && !gc_heif_is_shown(heif, track))
      gc_page_add_empty(primary, GC_BLOCK_ATTACHMENT, _("sound or further tracks"));
  GC_FOR_EACH_BOX (box, heif->file, 0, heif->size) {
    if (!gc_box_is(box, "ftyp meta mdat moov free skip"))
      add_box(heif, primary, GC_BLOCK_UNKNOWN, box);
    end = box.end;
  }
  gc_document_add_trailer(document, end);
  document->states_srgb = document->copyable = TRUE;
}

/* The edit list says whether the animation repeats, and the track's duration how often. */
int gc_heif_plays(const GcHeif *heif) {
  const GcBox track = gc_box_find(heif->file, heif->movie, 0, "trak");
  const GcBox edits = gc_box_find(heif->file, gc_box_find(heif->file, track, 0, "edts"), 0, "elst");
  GcCursor list = gc_cursor_in(heif->file, edits),
           header = gc_cursor_in(heif->file, gc_box_find(heif->file, track, 0, "tkhd"));
  const int list_bytes = gc_cursor_take(&list, 1) ? 8 : 4,
            header_bytes = gc_cursor_take(&header, 1) ? 8 : 4;

  if (!edits.end || !(gc_cursor_take(&list, 3) & 1))
    return edits.end ? 1 : 0;
  list.at += 4;
  header.at += 3 + 2 * (size_t)header_bytes + 8;

  const double once = (double)gc_cursor_take(&list, list_bytes),
               all = (double)gc_cursor_take(&header, header_bytes);

  return all < G_MAXUINT32 && all / once < G_MAXINT ? (int)ceil(all / once) : 0;
}

/* Code points are written beside a profile too, or readers guess how colours became luma. */
void gc_heif_choose_code_points(const GcPage *page, int *primaries, int *curve) {
  enum { BT709 = 1, UNSPECIFIED = 2, SRGB = 13 };
  const GcBlock *block = gc_page_find(page, GC_ID_CODE_POINTS);
  const guint8 *points =
      block && g_bytes_get_size(block->data) >= 2 ? g_bytes_get_data(block->data, NULL) : NULL;
  const gboolean profiled = gc_page_block(page, GC_BLOCK_PROFILE) != NULL;

  *primaries = points ? points[0] : profiled ? UNSPECIFIED : BT709;
  *curve = points ? points[1] : profiled ? UNSPECIFIED : SRGB;
}
