/* Reads the items of a meta box: what each is, where its data lie, and what it belongs to. */
#include "batch/codecs/heif/heif.h"

gboolean gc_heif_has_brand(const GcDocument *document, const char *brands) {
  const GcBox box = gc_box_at(document->data, 0, document->size);
  GcCursor cursor = gc_cursor_in(document->data, box);

  while (g_str_equal(box.type, "ftyp") && !cursor.overran) {
    GcBox brand = {0};

    gc_pack(brand.type, 4, TRUE, gc_cursor_take(&cursor, 4));
    if (gc_box_is(brand, brands))
      return TRUE;
  }
  return FALSE;
}

GcHeifItem *gc_heif_item(const GcHeif *heif, guint32 id) {
  return g_hash_table_lookup(heif->by_id, GUINT_TO_POINTER(id));
}

static GcHeifItem *take_item(const GcHeif *heif, GcCursor *cursor, gboolean wide) {
  return gc_heif_item(heif, (guint32)gc_cursor_take(cursor, wide ? 4 : 2));
}

static void item_free(gpointer data) {
  g_array_unref(((GcHeifItem *)data)->extents);
  g_array_unref(((GcHeifItem *)data)->properties);
  g_free(data);
}

static GcBox find_in_meta(const GcHeif *heif, const char *type) {
  return gc_box_find(heif->file, heif->meta, GC_FULL_BOX, type);
}

/* The name is followed by the content's type, and by its encoding if it has one. */
static gboolean names_plain_xmp(const GcCursor *cursor) {
  const char *name = (const char *)cursor->file + cursor->at;
  const size_t size = cursor->end - cursor->at, type = strnlen(name, size) + 1,
               end = type + strlen(GC_XMP_CONTENT_TYPE);

  return end <= size && memcmp(name + type, GC_XMP_CONTENT_TYPE, end - type) == 0 &&
         (end + 1 >= size || !name[end + 1]);
}

static void read_infos(GcHeif *heif) {
  const GcBox list = find_in_meta(heif, "iinf");
  GcCursor header = gc_cursor_in(heif->file, list);
  const size_t skip = GC_FULL_BOX + (gc_cursor_take(&header, 1) ? 4 : 2);

  GC_FOR_EACH_BOX (info, heif->file, list.body + skip, list.end) {
    GcCursor cursor = gc_cursor_in(heif->file, info);
    const guint64 version = gc_cursor_take(&cursor, 1), flags = gc_cursor_take(&cursor, 3);
    GcHeifItem *item = g_new0(GcHeifItem, 1);

    item->id = (guint32)gc_cursor_take(&cursor, version > 2 ? 4 : 2);
    item->hidden = flags & 1;
    item->extents = g_array_new(FALSE, FALSE, sizeof(GcHeifExtent));
    item->properties = g_array_new(FALSE, FALSE, sizeof(GcHeifProperty));
    gc_cursor_take(&cursor, 2);
    gc_pack(item->type, 4, TRUE, gc_cursor_take(&cursor, 4));
    item->is_xmp = g_str_equal(item->type, "mime") && names_plain_xmp(&cursor);
    g_ptr_array_add(heif->items, item);
    g_hash_table_insert(heif->by_id, GUINT_TO_POINTER(item->id), item);
  }
}

/* FALSE if an item's data lie beyond the file, or are more than the file. */
static gboolean read_extents(const GcHeif *heif, GcCursor *cursor, int index_bytes,
                             GcHeifItem *item) {
  const GcBox inner = find_in_meta(heif, "idat");
  const guint64 start = (item->in_meta ? inner.body : 0) + item->base,
                end = item->in_meta ? inner.end : heif->size;
  guint64 total = 0;

  g_array_set_size(item->extents, 0);
  for (guint64 left = gc_cursor_take(cursor, 2); left > 0 && !cursor->overran; left--) {
    gc_cursor_take(cursor, index_bytes);

    GcHeifExtent extent = {.stated_at = cursor->at};

    extent.offset = start + gc_cursor_take(cursor, heif->offset_bytes);
    extent.length = gc_cursor_take(cursor, heif->length_bytes);
    if (extent.offset > end || extent.length > end - extent.offset ||
        (heif->length_bytes == 0 && left > 1))
      return FALSE;
    extent.length = extent.length || heif->length_bytes ? extent.length : end - extent.offset;
    total += extent.length;
    g_array_append_val(item->extents, extent);
  }
  return total <= heif->size;
}

static gboolean read_locations(GcHeif *heif) {
  enum { IN_META = 1 };
  GcCursor cursor = gc_cursor_in(heif->file, find_in_meta(heif, "iloc"));
  const guint64 version = gc_cursor_take(&cursor, GC_FULL_BOX) >> 24,
                sizes = gc_cursor_take(&cursor, 2);
  const int base_bytes = (int)MIN(sizes >> 4 & 15, 8),
            index_bytes = version ? (int)MIN(sizes & 15, 8) : 0;
  g_autoptr(GArray) unlisted = g_array_new(FALSE, FALSE, sizeof(GcHeifExtent));

  heif->offset_bytes = (int)MIN(sizes >> 12, 8);
  heif->length_bytes = (int)MIN(sizes >> 8 & 15, 8);
  for (guint64 left = gc_cursor_take(&cursor, version < 2 ? 2 : 4); left > 0 && !cursor.overran;
       left--) {
    GcHeifItem *listed = take_item(heif, &cursor, version >= 2), other = {.extents = unlisted};
    GcHeifItem *item = listed ? listed : &other;

    item->in_meta = (gc_cursor_take(&cursor, version ? 2 : 0) & 15) == IN_META;
    gc_cursor_take(&cursor, 2);
    item->base = gc_cursor_take(&cursor, base_bytes);
    if (!read_extents(heif, &cursor, index_bytes, item))
      return FALSE;
  }
  return TRUE;
}

static void read_associations(const GcHeif *heif, GcBox box, const GArray *properties) {
  GcCursor cursor = gc_cursor_in(heif->file, box);
  const guint64 version = gc_cursor_take(&cursor, 1);
  const int bytes = gc_cursor_take(&cursor, 3) & 1 ? 2 : 1, top_bit = 8 * bytes - 1;

  for (guint64 left = gc_cursor_take(&cursor, 4); left > 0 && !cursor.overran; left--) {
    GcHeifItem *item = take_item(heif, &cursor, version > 0);

    for (guint64 count = gc_cursor_take(&cursor, 1); count > 0; count--) {
      GcHeifProperty property = {.index_at = cursor.at, .index_bytes = bytes};
      const guint64 entry = gc_cursor_take(&cursor, bytes), index = entry & ((1u << top_bit) - 1);

      if (!item || index == 0 || index > properties->len)
        continue;
      property.box = g_array_index(properties, GcBox, index - 1);
      property.essential = (gboolean)(entry >> top_bit);
      g_array_append_val(item->properties, property);
    }
  }
}

static void read_properties(const GcHeif *heif) {
  const GcBox all = find_in_meta(heif, "iprp"), list = gc_box_find(heif->file, all, 0, "ipco");
  g_autoptr(GArray) properties = g_array_new(FALSE, FALSE, sizeof(GcBox));

  GC_FOR_EACH_BOX (property, heif->file, list.body, list.end)
    g_array_append_val(properties, property);
  GC_FOR_EACH_BOX (box, heif->file, all.body, all.end)
    if (gc_box_is(box, "ipma"))
      read_associations(heif, box, properties);
}

static gboolean box_has(const GcHeif *heif, GcBox box, const char *text) {
  return memmem(heif->file + box.body, box.end - box.body, text, strlen(text)) != NULL;
}

static gboolean names_alpha(const GcHeif *heif, GcBox box) {
  return box_has(heif, box, "auxiliary:alpha") || box_has(heif, box, ":2015:auxid:1");
}

/* A tone map's inputs, the picture and its gain map, are not tiles. */
static void note_reference(const GcHeif *heif, const GcHeifReference *reference) {
  GcHeifItem *from = reference->from, *to = reference->to;

  if (g_str_equal(reference->type, "dimg") && !g_str_equal(from->type, "tmap")) {
    to->is_input = TRUE;
    from->first_input = from->first_input ? from->first_input : to;
  } else if (g_str_equal(reference->type, "auxl")) {
    from->is_auxiliary = TRUE;
    to->alpha = names_alpha(heif, gc_heif_property(from, "auxC")) ? from : to->alpha;
  }
  from->is_thumbnail |= g_str_equal(reference->type, "thmb");
  from->describes_any |= g_str_equal(reference->type, "cdsc");
}

static void read_references(const GcHeif *heif) {
  const GcBox list = find_in_meta(heif, "iref");
  const gboolean wide = list.end > list.body && heif->file[list.body] > 0;

  GC_FOR_EACH_BOX (box, heif->file, list.body + GC_FULL_BOX, list.end) {
    GcCursor cursor = gc_cursor_in(heif->file, box);
    GcHeifReference reference = {.from = take_item(heif, &cursor, wide)};

    memcpy(reference.type, box.type, sizeof box.type);
    for (guint64 left = gc_cursor_take(&cursor, 2); left > 0 && !cursor.overran; left--) {
      reference.to = take_item(heif, &cursor, wide);
      if (!reference.from || !reference.to)
        continue;
      g_array_append_val(heif->references, reference);
      note_reference(heif, &reference);
    }
  }
}

/* Of a group of alternatives, the primary picture is shown, or else the first. */
static void read_alternatives(const GcHeif *heif) {
  const GcBox list = find_in_meta(heif, "grpl");

  GC_FOR_EACH_BOX (group, heif->file, list.body, list.end) {
    GcCursor cursor = gc_cursor_in(heif->file, group);
    GcHeifItem *shown = NULL;

    gc_cursor_take(&cursor, GC_FULL_BOX + 4);
    for (guint64 left = gc_cursor_take(&cursor, 4);
         gc_box_is(group, "altr") && left > 0 && !cursor.overran; left--) {
      GcHeifItem *item = take_item(heif, &cursor, TRUE);

      if (!item)
        continue;
      item->is_alternative = TRUE;
      shown = !shown || item == heif->primary ? item : shown;
    }
    if (shown)
      shown->is_alternative = FALSE;
  }
}

GcHeif *gc_heif_open_meta(const GcDocument *document, GcBox meta, GError **error) {
  g_autoptr(GcHeif) heif = g_new(GcHeif, 1);

  *heif = (GcHeif){.file = document->data,
                   .size = document->size,
                   .meta = meta,
                   .movie = gc_box_find(document->data, (GcBox){.end = document->size}, 0, "moov"),
                   .items = g_ptr_array_new_with_free_func(item_free),
                   .by_id = g_hash_table_new(NULL, NULL),
                   .references = g_array_new(FALSE, FALSE, sizeof(GcHeifReference))};
  read_infos(heif);
  if (!read_locations(heif) || (!meta.end && !heif->movie.end)) {
    gc_fail_cut_short(error);
    return NULL;
  }

  GcCursor cursor = gc_cursor_in(heif->file, find_in_meta(heif, "pitm"));

  heif->primary = take_item(heif, &cursor, gc_cursor_take(&cursor, GC_FULL_BOX) >> 24 > 0);
  read_properties(heif);
  read_references(heif);
  read_alternatives(heif);
  return g_steal_pointer(&heif);
}

GcHeif *gc_heif_open(const GcDocument *document, GError **error) {
  const guint8 *file = document->data;
  const GcBox all = {.end = document->size}, meta = gc_box_find(file, all, 0, "meta");
  const GcBox track = gc_box_find(file, gc_box_find(file, all, 0, "moov"), 0, "trak");

  return gc_heif_open_meta(document, meta.end ? meta : gc_box_find(file, track, 0, "meta"), error);
}

void gc_heif_free(GcHeif *heif) {
  g_ptr_array_unref(heif->items);
  g_hash_table_unref(heif->by_id);
  g_array_unref(heif->references);
  g_free(heif);
}

GBytes *gc_heif_item_data(const GcHeif *heif, const GcHeifItem *item) {
  GByteArray *data = g_byte_array_new();

  for (guint i = 0; i < item->extents->len; i++) {
    const GcHeifExtent *extent = &g_array_index(item->extents, GcHeifExtent, i);

    g_byte_array_append(data, heif->file + extent->offset, (guint)extent->length);
  }
  return g_byte_array_free_to_bytes(data);
}

gboolean gc_heif_is_picture(const GcHeifItem *item) {
  GcBox type = {0};

  memcpy(type.type, item->type, sizeof type.type);
  return gc_box_is(type, "hvc1 av01 avc1 vvc1 jpeg j2k1 unci lhv1 grid iden iovl tmap sato");
}

GcBox gc_heif_property(const GcHeifItem *item, const char *type) {
  enum { MAX_DERIVATIONS = 4 };

  for (int depth = 0; item && depth < MAX_DERIVATIONS; depth++, item = item->first_input)
    for (guint i = 0; i < item->properties->len; i++)
      if (gc_box_is(g_array_index(item->properties, GcHeifProperty, i).box, type))
        return g_array_index(item->properties, GcHeifProperty, i).box;
  return (GcBox){0};
}

gboolean gc_heif_is_shown(const GcHeif *heif, GcBox track) {
  const GcBox media = gc_box_find(heif->file, track, 0, "mdia");
  GcCursor cursor = gc_cursor_in(heif->file, gc_box_find(heif->file, media, 0, "hdlr"));
  GcBox handler = {0};

  gc_cursor_take(&cursor, GC_FULL_BOX + 4);
  gc_pack(handler.type, 4, TRUE, gc_cursor_take(&cursor, 4));
  return gc_box_is(handler, "pict vide auxv") &&
         (!box_has(heif, media, "auxi") || names_alpha(heif, media));
}
