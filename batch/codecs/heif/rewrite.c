/* Changed copies of a container. No byte of a picture moves, so every offset stays right. */
#include "batch/codecs/heif/heif.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/strip-gps.h"

#include <errno.h>

enum { HEADER = 8 };

#define EMPTY_XMP "<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"

static void append_number(GByteArray *out, int bytes, guint64 number) {
  g_byte_array_set_size(out, out->len + (guint)bytes);
  gc_pack(out->data + out->len - bytes, bytes, TRUE, number);
}

/* Returns the box's offset, for close_box(). */
static guint open_box(GByteArray *out, const char *type) {
  append_number(out, 4, 0);
  g_byte_array_append(out, (const guint8 *)type, 4);
  return out->len - HEADER;
}

static void close_box(GByteArray *out, guint start) {
  gc_pack(out->data + start, 4, TRUE, out->len - start);
}

static void make_free(GByteArray *file, GcBox box, gboolean erases) {
  if (box.end)
    memcpy(file->data + box.at + 4, "free", 4);
  if (erases)
    memset(file->data + box.body, 0, box.end - box.body);
}

/* Copies the whole boxes, each with an explicit size, so that more can follow. */
static GByteArray *copy_boxes(const guint8 *file, size_t size) {
  GByteArray *copy = g_byte_array_new();

  GC_FOR_EACH_BOX (box, file, 0, MIN(size, G_MAXINT)) {
    g_byte_array_append(copy, file + box.at, (guint)(box.end - box.at));
    if (box.body - box.at == HEADER)
      close_box(copy, (guint)box.at);
  }
  return copy;
}

static gboolean is_needed(const GcHeifReference *reference) {
  if (g_str_equal(reference->from->type, "tmap") || g_str_equal(reference->to->type, "tmap"))
    return FALSE;
  return g_str_equal(reference->type, "dimg") || g_str_equal(reference->type, "prem") ||
         (g_str_equal(reference->type, "auxl") && reference->to->alpha == reference->from);
}

static void append_references(GByteArray *out, const GcHeif *heif, gboolean wide) {
  const guint list = open_box(out, "iref");
  const GcHeifReference *last = NULL;
  const int id_bytes = wide ? 4 : 2;
  guint box = 0, count = 0;

  append_number(out, GC_FULL_BOX, (guint64)wide << 24);
  for (guint i = 0; i < heif->references->len; i++) {
    const GcHeifReference *reference = &g_array_index(heif->references, GcHeifReference, i);

    if (!is_needed(reference))
      continue;
    if (!last || last->from != reference->from || !g_str_equal(last->type, reference->type)) {
      box = open_box(out, reference->type);
      count = 0;
      append_number(out, id_bytes, reference->from->id);
      append_number(out, 2, 0);
    }
    append_number(out, id_bytes, reference->to->id);
    gc_pack(out->data + box + HEADER + id_bytes, 2, TRUE, ++count);
    close_box(out, box);
    last = reference;
  }
  close_box(out, list);
}

/* A list's entry of 0 stands for no property. */
static void drop_transforms(GByteArray *file, const GcHeifItem *item) {
  for (guint i = 0; item && i < item->properties->len; i++) {
    const GcHeifProperty *property = &g_array_index(item->properties, GcHeifProperty, i);

    if (gc_box_is(property->box, "irot imir clap") && property->index_at < file->len)
      memset(file->data + property->index_at, 0, (size_t)property->index_bytes);
  }
}

/* Some writers split the lists of properties over two boxes of one version, which the standard
 * forbids and libavif refuses. */
static void append_properties(GByteArray *out, const guint8 *file, GcBox properties) {
  enum { COUNT = 4, START = GC_FULL_BOX + COUNT };
  const guint start = open_box(out, "iprp");
  guint lists = 0;

  GC_FOR_EACH_BOX (box, file, properties.body, properties.end) {
    const gboolean is_list = gc_box_is(box, "ipma") && box.end - box.body >= START;

    if (is_list && lists && memcmp(out->data + lists + HEADER, file + box.body, GC_FULL_BOX) == 0) {
      guint8 *count = out->data + lists + HEADER + GC_FULL_BOX;

      gc_pack(count, COUNT, TRUE,
              gc_unpack(count, COUNT, TRUE) +
                  gc_unpack(file + box.body + GC_FULL_BOX, COUNT, TRUE));
      g_byte_array_append(out, file + box.body + START, (guint)(box.end - box.body - START));
      close_box(out, lists);
      continue;
    }

    const guint copy = open_box(out, box.type);

    g_byte_array_append(out, file + box.body, (guint)(box.end - box.body));
    close_box(out, copy);
    lists = is_list ? copy : 0;
  }
  close_box(out, start);
}

/* The new meta box goes at the end, since its references may be shorter. */
static void replace_meta(GByteArray *file, const GcHeif *heif) {
  g_autoptr(GByteArray) meta = g_byte_array_new();

  open_box(meta, "meta");
  append_number(meta, GC_FULL_BOX, 0);
  GC_FOR_EACH_BOX (box, file->data, heif->meta.body + GC_FULL_BOX, heif->meta.end)
    if (gc_box_is(box, "iref"))
      append_references(meta, heif, box.end > box.body && file->data[box.body] > 0);
    else if (gc_box_is(box, "iprp"))
      append_properties(meta, file->data, box);
    else if (!gc_box_is(box, "grpl"))
      g_byte_array_append(meta, file->data + box.at, (guint)(box.end - box.at));
  close_box(meta, 0);
  make_free(file, heif->meta, FALSE);
  g_byte_array_append(file, meta->data, meta->len);
}

GBytes *gc_heif_simplify(const GcHeif *heif) {
  GByteArray *file = copy_boxes(heif->file, heif->size);

  if (MAX(heif->meta.end, heif->movie.end) > file->len)
    return g_byte_array_free_to_bytes(file);
  for (guint i = 0; i < heif->items->len; i++) {
    const GcHeifItem *item = heif->items->pdata[i];

    if (gc_heif_is_page(heif, item)) {
      drop_transforms(file, item);
      drop_transforms(file, item->alpha);
    }
  }
  GC_FOR_EACH_BOX (track, heif->file, heif->movie.body, heif->movie.end)
    if (gc_box_is(track, "trak") && !gc_heif_is_shown(heif, track))
      make_free(file, track, FALSE);
  if (!heif->movie.end)
    replace_meta(file, heif);
  return g_byte_array_free_to_bytes(file);
}

static const GcBlock *find_block(const GcWriter *writer, guint32 id) {
  for (guint i = 0; i < writer->planned->len; i++)
    if (gc_page_find(writer->planned->pdata[i], id))
      return gc_page_find(writer->planned->pdata[i], id);
  return NULL;
}

/* Data that have grown go into a new box at the end, if the item's entry can point there. */
static void move_item(GByteArray *file, const GcHeif *heif, const GcHeifItem *item, GBytes *data) {
  if (item->in_meta || item->extents->len != 1 || MIN(heif->offset_bytes, heif->length_bytes) < 4)
    return;

  const size_t entry = g_array_index(item->extents, GcHeifExtent, 0).stated_at;
  const guint box = open_box(file, "mdat");

  gc_pack(file->data + entry, heif->offset_bytes, TRUE, file->len - item->base);
  gc_pack(file->data + entry + heif->offset_bytes, heif->length_bytes, TRUE,
          g_bytes_get_size(data));
  gc_bytes_append(file, data);
  close_box(file, box);
}

static void overwrite_item(GByteArray *file, const GcHeif *heif, const GcHeifItem *item,
                           GBytes *data) {
  g_autoptr(GBytes) old = gc_heif_item_data(heif, item);
  const gboolean fits = g_bytes_get_size(data) <= g_bytes_get_size(old);
  const guint8 *next = g_bytes_get_data(data, NULL);
  gsize left = fits ? g_bytes_get_size(data) : 0;

  for (guint i = 0; i < item->extents->len; i++) {
    const GcHeifExtent *extent = &g_array_index(item->extents, GcHeifExtent, i);
    const gsize count = MIN(left, extent->length);

    if (extent->offset + extent->length > file->len)
      return;
    memset(file->data + extent->offset, item->is_xmp && fits ? ' ' : 0, extent->length);
    if (count > 0)
      memcpy(file->data + extent->offset, next + g_bytes_get_size(data) - left, count);
    left -= count;
  }
  if (!fits)
    move_item(file, heif, item, data);
}

/* A removed item keeps its entry, with empty data. NULL for an unchanged item, such as a gain map's
 * XMP, which says how to use the map. */
static GBytes *new_data(const GcWriter *writer, const GcHeif *heif, const GcHeifItem *item,
                        const GcBlock *block) {
  g_autoptr(GBytes) old = gc_heif_item_data(heif, item);
  g_autoptr(GBytes) empty = gc_exif_new_turned(GC_UPRIGHT);
  const GcPage *source = gc_document_page(writer->source, 0);

  if (block)
    return block->kind == GC_BLOCK_EXIF ? gc_exif_to_box(block->data) : g_bytes_ref(block->data);
  if (!writer->output.strip_gps && !gc_page_find(source, item->id))
    return NULL;
  if (item->is_xmp)
    return writer->output.strip || gc_page_find(source, item->id) || gc_attachment_may_hold_gps(old)
               ? g_bytes_new_static(EMPTY_XMP, strlen(EMPTY_XMP))
               : NULL;
  return g_str_equal(item->type, "Exif") ? gc_exif_to_box(empty) : g_bytes_new(NULL, 0);
}

/* A track repeats the file's EXIF and XMP under numbers of its own. */
static void rewrite_items(GByteArray *file, const GcWriter *writer, const GcHeif *heif,
                          gboolean of_track) {
  for (guint i = 0; i < heif->items->len; i++) {
    const GcHeifItem *item = heif->items->pdata[i];
    const GcBlock *block = !of_track      ? find_block(writer, item->id)
                           : item->is_xmp ? gc_page_block(writer->planned->pdata[0], GC_BLOCK_XMP)
                           : g_str_equal(item->type, "Exif")
                               ? gc_page_block(writer->planned->pdata[0], GC_BLOCK_EXIF)
                               : NULL;
    g_autoptr(GBytes) data = gc_heif_is_picture(item) ? NULL : new_data(writer, heif, item, block);

    if (data)
      overwrite_item(file, heif, item, data);
  }
}

static void erase_if_gone(GByteArray *file, const GcWriter *writer, GcBox box) {
  for (guint i = 0; i < writer->source->pages->len; i++)
    if (gc_page_find(writer->source->pages->pdata[i], gc_heif_box_id(box)) &&
        !find_block(writer, gc_heif_box_id(box)))
      make_free(file, box, TRUE);
}

static void erase_boxes(GByteArray *file, const GcWriter *writer, const GcHeif *heif) {
  const GcBox properties =
      gc_box_find(heif->file, gc_box_find(heif->file, heif->meta, GC_FULL_BOX, "iprp"), 0, "ipco");

  GC_FOR_EACH_BOX (box, heif->file, properties.body, properties.end)
    erase_if_gone(file, writer, box);
  GC_FOR_EACH_BOX (box, heif->file, 0, heif->size)
    if (gc_box_is(box, "free skip"))
      make_free(file, box, TRUE);
    else
      erase_if_gone(file, writer, box);
}

static void rewrite_tracks(GByteArray *file, const GcWriter *writer, const GcHeif *heif) {
  GC_FOR_EACH_BOX (box, heif->file, heif->movie.body, heif->movie.end) {
    const GcBox meta =
        gc_box_is(box, "trak") ? gc_box_find(heif->file, box, 0, "meta") : (GcBox){0};
    g_autoptr(GcHeif) own =
        meta.end && meta.at != heif->meta.at ? gc_heif_open_meta(writer->source, meta, NULL) : NULL;

    if (own)
      rewrite_items(file, writer, own, TRUE);
    /* A video's GPS position is in its user data. */
    if (writer->output.strip_gps)
      make_free(file,
                gc_box_is(box, "udta meta") ? box
                : gc_box_is(box, "trak")    ? gc_box_find(heif->file, box, 0, "udta")
                                            : (GcBox){0},
                TRUE);
  }
}

gboolean gc_heif_copy(GcWriter *writer, GError **error) {
  if (writer->source->size > G_MAXINT)
    return gc_fail_to_encode(error, g_strerror(EFBIG));

  g_autoptr(GcHeif) heif = gc_heif_open(writer->source, error);

  if (!heif)
    return FALSE;

  g_autoptr(GByteArray) file = copy_boxes(heif->file, heif->size);

  erase_boxes(file, writer, heif);
  rewrite_items(file, writer, heif, FALSE);
  rewrite_tracks(file, writer, heif);
  gc_writer_put(writer, file->data, file->len);
  return TRUE;
}
