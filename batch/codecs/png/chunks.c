/* A PNG file's chunks other than its picture. */
#include "batch/codecs/png/png.h"
#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"
#include "batch/picture/stated-colours.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <math.h>

/* The first stops a decompression bomb, far above any real profile or text. */
enum { MAX_INFLATED = 64 << 20, LONGEST_KEYWORD = 79, WITHIN_RESOURCES = 1 };

#define XMP_KEYWORD "XML:com.adobe.xmp"
/* ImageMagick's way of keeping a block in a text chunk, which other programs have adopted. */
#define RAW_PROFILE "Raw profile type "

static guint32 chunk_id(const char *name) {
  return (guint32)gc_unpack(name, 4, TRUE);
}

/* NULL if zlib refuses @bytes, or the result passes MAX_INFLATED. */
static GBytes *run_zlib(GBytes *bytes, gpointer converter) {
  g_autoptr(GConverter) owned = converter;
  g_autoptr(GInputStream) raw = g_memory_input_stream_new_from_bytes(bytes);
  g_autoptr(GInputStream) stream = g_converter_input_stream_new(raw, owned);
  g_autoptr(GByteArray) result = g_byte_array_new();
  guint8 buffer[1 << 14];
  gssize got = 0;

  while (result->len <= MAX_INFLATED &&
         (got = g_input_stream_read(stream, buffer, sizeof buffer, NULL, NULL)) > 0)
    g_byte_array_append(result, buffer, (guint)got);
  return got == 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&result)) : NULL;
}

static GBytes *inflate_from(GBytes *chunk, gsize offset) {
  g_autoptr(GBytes) packed = gc_bytes_from(chunk, offset);

  return run_zlib(packed, g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB));
}

/* What follows the keyword of a tEXt, zTXt, iTXt or iCCP chunk. NULL if it is damaged. */
static GBytes *content_of(const char *name, GBytes *chunk) {
  gsize size = 0;
  const char *data = g_bytes_get_data(chunk, &size);
  gsize at = strnlen(data, size) + 1;

  if (g_str_equal(name, "tEXt"))
    return gc_bytes_from(chunk, at);
  if (!g_str_equal(name, "iTXt"))
    return inflate_from(chunk, at + 1);
  if (at + 2 > size)
    return NULL;

  gboolean compressed = data[at] != 0;

  /* A language and a translated keyword come first. */
  at += 2;
  for (int i = 0; i < 2 && at < size; i++)
    at += strnlen(data + at, size - at) + 1;
  return compressed ? inflate_from(chunk, at) : gc_bytes_from(chunk, at);
}

/* @text has lines for the name and the length, and then hexadecimal. */
static GBytes *from_raw_profile(GBytes *text) {
  gsize size = 0;
  const char *data = g_bytes_get_data(text, &size);
  GByteArray *bytes = g_byte_array_new();
  int lines = 0, high = -1;

  for (gsize i = 0; i < size; i++) {
    int digit = g_ascii_xdigit_value(data[i]);

    lines += data[i] == '\n';
    if (lines < 3 || digit < 0)
      continue;
    if (high >= 0)
      g_byte_array_append(bytes, &(guint8){(guint8)(high << 4 | digit)}, 1);
    high = high < 0 ? digit : -1;
  }
  return g_byte_array_free_to_bytes(bytes);
}

static void make_portable(GcBlock *block, GcBlockKind kind, GBytes *data) {
  if (!data)
    return;
  g_bytes_unref(block->data);
  g_clear_pointer(&block->name, g_free);
  block->kind = kind;
  block->data = data;
}

static void read_raw_profile(GcPage *page, GcBlock *block, const char *type, GBytes *text) {
  g_autoptr(GBytes) raw = from_raw_profile(text);
  GBytes *records = gc_bytes_start_with(raw, "8BIM", 4) ? gc_iptc_from_resources(raw) : NULL;

  if (g_str_equal(type, "exif") ||
      (g_str_equal(type, "APP1") && gc_bytes_start_with(raw, "Exif", 4))) {
    make_portable(block, GC_BLOCK_EXIF, gc_exif_without_prefix(raw));
  } else if (gc_bytes_start_with(raw, "8BIM", 4)) {
    make_portable(block, GC_BLOCK_PHOTOSHOP, g_bytes_ref(raw));
  } else if (g_str_equal(type, "xmp") || g_str_equal(type, "iptc")) {
    make_portable(block, *type == 'x' ? GC_BLOCK_XMP : GC_BLOCK_IPTC, g_bytes_ref(raw));
  } else {
    g_bytes_unref(block->data);
    block->data = g_bytes_ref(raw);
    block->kind = GC_BLOCK_UNKNOWN;
  }
  if (records)
    gc_page_add(page, GC_BLOCK_IPTC, NULL, records)->id = WITHIN_RESOURCES;
}

/* ImageMagick writes a text for each EXIF tag. */
static gboolean repeats_geometry(const char *keyword) {
  return g_regex_match_simple("^(exif|tiff):(thumbnail|Orientation|Subject(Area|Location)|"
                              "FocalPlane|.*(Width|Length|Dimension)$)",
                              keyword, G_REGEX_RAW, 0);
}

/* The data of a text that no other format has is its keyword, a zero, and the text. */
static void read_text(GcPage *page, GcBlock *block, const char *name) {
  g_autofree char *keyword = gc_bytes_to_text(block->stored);
  g_autoptr(GBytes) text = content_of(name, block->stored);

  g_free(block->name);
  block->name = g_strdup_printf(_("text \"%.*s\""),
                                (int)MIN(strcspn(keyword, ":"), LONGEST_KEYWORD), keyword);
  if (!text)
    return;
  if (g_str_has_prefix(keyword, RAW_PROFILE)) {
    read_raw_profile(page, block, keyword + strlen(RAW_PROFILE), text);
  } else if (g_str_equal(keyword, XMP_KEYWORD)) {
    make_portable(block, GC_BLOCK_XMP, g_bytes_ref(text));
  } else if (g_ascii_strcasecmp(keyword, "Comment") == 0) {
    make_portable(block, GC_BLOCK_COMMENT, g_bytes_ref(text));
  } else {
    g_bytes_unref(block->data);
    block->data = gc_bytes_prefixed(keyword, strlen(keyword) + 1, text);
    block->kind = GC_BLOCK_METADATA;
  }
}

static void read_density(GcPage *page, const guint8 *data) {
  guint32 x = (guint32)gc_unpack(data, 4, TRUE), y = (guint32)gc_unpack(data + 4, 4, TRUE);
  guint32 per = data[8] ? 100 : 1;

  if (data[8] || x != y)
    page->resolution = (GcResolution){
        .x = {x, per}, .y = {y, per}, .unit = data[8] ? GC_PER_CENTIMETRE : GC_NO_UNIT};
}

/* A background is a sample, so it is valid only while the samples keep their type. */
static gboolean is_skipped(const GcPage *page, const GcPngChunk *chunk) {
  if (gc_png_chunk_is(chunk, "bKGD"))
    return page->model == GC_INDEXED || page->bits < 8 ||
           chunk->length != 2 * (gsize)gc_page_colours(page);
  if (gc_png_chunk_is(chunk, "sBIT"))
    return page->model == GC_INDEXED || chunk->length != (gsize)gc_page_bands(page);
  /* The picture, its palette, and hints about the bytes that are replaced. */
  return gc_png_chunk_is(chunk, "IHDR PLTE IDAT IEND tRNS hIST iDOT acTL fcTL fdAT");
}

static void read_chunk(GcPage *page, const GcPngChunk *chunk) {
  g_autofree char *label = g_strdup_printf(_("%s chunk"), chunk->name);
  GBytes *data = g_bytes_new(chunk->data, chunk->length);
  GcBlock *block = gc_page_add_stored(page, GC_BLOCK_UNKNOWN, label, chunk_id(chunk->name), data);

  block->of_depth = gc_png_chunk_is(chunk, "bKGD sBIT pCAL");
  block->of_bands = gc_png_chunk_is(chunk, "sBIT");
  block->of_geometry = gc_png_chunk_is(chunk, "oFFs vpAg caNv sTER");
  if (gc_png_chunk_is(chunk, "cICP")) {
    make_portable(block, GC_BLOCK_COLOUR, g_bytes_ref(data));
    page->narrow_range = chunk->length == 4 && !chunk->data[3] && page->model != GC_INDEXED;
  } else if (gc_png_chunk_is(chunk, "gAMA cHRM mDCV cLLI mDCv cLLi")) {
    block->kind = GC_BLOCK_COLOUR;
  } else if (gc_png_chunk_is(chunk, "sRGB")) {
    block->kind = GC_BLOCK_HINT;
  } else if (gc_png_chunk_is(chunk, "tIME")) {
    block->kind = GC_BLOCK_METADATA;
  } else if (gc_png_chunk_is(chunk, "eXIf")) {
    make_portable(block, GC_BLOCK_EXIF, gc_exif_without_prefix(data));
  } else if (chunk->length > 0 && gc_png_chunk_is(chunk, "iCCP")) {
    make_portable(block, GC_BLOCK_PROFILE, content_of(chunk->name, data));
  } else if (chunk->length > 0 && gc_png_chunk_is(chunk, "tEXt zTXt iTXt")) {
    read_text(page, block, chunk->name);
  } else if (chunk->length == 9 && gc_png_chunk_is(chunk, "pHYs")) {
    block->kind = GC_BLOCK_RESOLUTION;
    read_density(page, chunk->data);
  } else if (block->of_depth || block->of_geometry || gc_png_chunk_is(chunk, "sCAL")) {
    block->kind = GC_BLOCK_OTHER;
  } else {
    /* PNG's mark for a chunk that an editor may not copy once it has changed the pixels. */
    block->of_pixels = !g_ascii_islower(chunk->name[3]);
  }
}

void gc_png_read_chunks(GcPage *page, const GArray *chunks) {
  for (guint i = 0; i < chunks->len; i++)
    if (!is_skipped(page, &g_array_index(chunks, GcPngChunk, i)))
      read_chunk(page, &g_array_index(chunks, GcPngChunk, i));
}

/* sCAL holds a unit, a pixel's width, a zero and its height. */
static void follow_scale(GcBlock *block, const GcGeometry *geometry) {
  g_autofree char *x_size = gc_bytes_to_text(block->data);
  g_autoptr(GBytes) rest = gc_bytes_from(block->data, strlen(x_size) + 1);
  g_autofree char *y_size = gc_bytes_to_text(rest);
  const char *const old[] = {x_size + (*x_size != 0), y_size};
  GString *text = g_string_new_len(x_size, 1);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  for (int axis = 0; axis < 2; axis++) {
    const double size = g_ascii_strtod(old[gc_geometry_transposes(geometry) ? !axis : axis], NULL);

    g_ascii_formatd(number, sizeof number, "%.12g", size / gc_geometry_scale(geometry, axis));
    g_string_append_len(text, number, (gssize)strlen(number) + !axis);
  }
  gc_block_replace(block, g_string_free_to_bytes(text));
}

void gc_png_follow(GcPage *page, const GcEdit *edit) {
  for (guint i = page->blocks->len; gc_geometry_moves(edit->geometry) && i-- > 0;) {
    GcBlock *block = page->blocks->pdata[i];
    g_autofree char *keyword =
        block->kind == GC_BLOCK_METADATA ? gc_bytes_to_text(block->data) : NULL;

    if (block->id == chunk_id("sCAL"))
      follow_scale(block, edit->geometry);
    else if (keyword && repeats_geometry(keyword))
      g_ptr_array_remove_index(page->blocks, i);
  }
}

/* Takes over @content. */
static void add_chunk(GByteArray *chunks, const char *name, GBytes *content) {
  gc_png_append_chunk(chunks, name, -1, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
  g_bytes_unref(content);
}

/* @header is a keyword, its zero, and the number of zlib's method. */
static void add_compressed(GByteArray *chunks, const char *name, const char *header, GBytes *data) {
  g_autoptr(GBytes) packed =
      run_zlib(data, g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, -1));

  if (packed)
    add_chunk(chunks, name, gc_bytes_prefixed(header, strlen(header) + 2, packed));
}

static void add_resources(GByteArray *chunks, GBytes *resources) {
  enum { BYTES_A_LINE = 36 };
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(resources, &size);
  GString *text = g_string_new(NULL);

  g_string_printf(text, "\niptc\n%8zu", size);
  for (gsize i = 0; i < size; i++)
    g_string_append_printf(text, "%s%02x", i % BYTES_A_LINE ? "" : "\n", data[i]);

  g_autoptr(GBytes) profile = g_string_free_to_bytes(g_string_append_c(text, '\n'));

  add_compressed(chunks, "zTXt", RAW_PROFILE "iptc\0", profile);
}

static void add_portable(GByteArray *chunks, const GcBlock *block) {
  static const char xmp[] = XMP_KEYWORD "\0\0\0\0", comment[] = "Comment\0\0\0\0";
  g_autoptr(GBytes) text = gc_bytes_unpadded(block->data);
  gboolean utf8 = g_utf8_validate_len(g_bytes_get_data(text, NULL), g_bytes_get_size(text), NULL);

  if (block->kind == GC_BLOCK_PROFILE)
    add_compressed(chunks, "iCCP", "ICC profile\0", block->data);
  else if (block->kind == GC_BLOCK_EXIF)
    add_chunk(chunks, "eXIf", g_bytes_ref(block->data));
  else if (block->kind == GC_BLOCK_XMP)
    add_chunk(chunks, "iTXt", gc_bytes_prefixed(xmp, sizeof xmp, text));
  else if (block->kind == GC_BLOCK_COLOUR && block->id == GC_ID_CODE_POINTS)
    add_chunk(chunks, "cICP", g_bytes_ref(block->data));
  else if (block->kind == GC_BLOCK_COMMENT && utf8)
    add_chunk(chunks, "iTXt", gc_bytes_prefixed(comment, sizeof comment, text));
  else if (block->kind == GC_BLOCK_COMMENT)
    add_chunk(chunks, "tEXt", gc_bytes_prefixed(comment, sizeof "Comment", text));
}

static void add_density(GByteArray *chunks, const GcResolution *resolution) {
  double scale = resolution->unit == GC_PER_INCH         ? 100 / 2.54
                 : resolution->unit == GC_PER_CENTIMETRE ? 100
                                                         : 1;
  double x = round(gc_rational_value(resolution->x) * scale);
  double y = round(gc_rational_value(resolution->y) * scale);
  guint8 data[9] = {[8] = resolution->unit != GC_NO_UNIT};

  if (MIN(x, y) < 1 || MAX(x, y) > G_MAXINT32)
    return;
  gc_pack(data, 4, TRUE, (guint64)x);
  gc_pack(data + 4, 4, TRUE, (guint64)y);
  add_chunk(chunks, "pHYs", g_bytes_new(data, sizeof data));
}

static gboolean is_from_png(const GcBlock *block) {
  return block && (block->id == chunk_id("zTXt") || block->id == chunk_id("tEXt") ||
                   block->id == chunk_id("iTXt"));
}

void gc_png_append_metadata(GByteArray *file, const GcPage *page) {
  const GcBlock *resolution = gc_page_block(page, GC_BLOCK_RESOLUTION);
  const gboolean has_resources = is_from_png(gc_page_block(page, GC_BLOCK_PHOTOSHOP));

  if (!resolution || !resolution->stored)
    add_density(file, &page->resolution);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    g_autoptr(GBytes) iptc =
        block->kind == GC_BLOCK_IPTC ? gc_iptc_to_resources(block->data) : NULL;
    char name[5] = "";

    gc_pack(name, 4, TRUE, block->id);
    if (block->stored && block->id != GC_TRAILER_ID)
      add_chunk(file, name, g_bytes_ref(block->stored));
    else if (block->kind == GC_BLOCK_PHOTOSHOP && has_resources)
      add_resources(file, block->data);
    else if (iptc && !(has_resources && block->id == WITHIN_RESOURCES))
      add_resources(file, iptc);
    else
      add_portable(file, block);
  }
}
