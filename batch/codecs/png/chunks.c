#include "batch/codecs/png/chunks.h"

#include "batch/metadata/exif.h"
#include "batch/metadata/photoshop.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <math.h>

enum { SIGNATURE_BYTES = 8, FRAMING_BYTES = 12, MAX_INFLATED = 64 << 20 };

#define XMP_KEYWORD "XML:com.adobe.xmp"
/* ImageMagick's way of keeping a block in a text chunk, which other programs have adopted. */
#define RAW_PROFILE "Raw profile type "

static guint32 chunk_id(const char *name) {
  return (guint32)gc_unpack(name, 4, TRUE);
}

static gboolean is_among(const char *name, const char *names) {
  return strlen(name) == 4 && strstr(names, name) != NULL;
}

/* NULL if zlib refuses @bytes, or they grow beyond reason. */
static GBytes *through_zlib(GBytes *bytes, gpointer converter) {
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

  return through_zlib(packed, g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB));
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

/* A line for the name, one for the length, and then hexadecimal. */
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

/* The block that a text holds in the form that all formats share, or NULL. */
static GBytes *portable_text(const char *keyword, GBytes *text, GcBlockKind *kind) {
  if (!g_str_has_prefix(keyword, RAW_PROFILE)) {
    *kind = g_str_equal(keyword, XMP_KEYWORD) ? GC_BLOCK_XMP : GC_BLOCK_COMMENT;
    return *kind == GC_BLOCK_XMP || g_ascii_strcasecmp(keyword, "Comment") == 0 ? g_bytes_ref(text)
                                                                                : NULL;
  }

  const char *type = keyword + strlen(RAW_PROFILE);
  g_autoptr(GBytes) raw = from_raw_profile(text);
  gboolean more = FALSE;

  *kind = GC_BLOCK_EXIF;
  if (g_str_equal(type, "exif") ||
      (g_str_equal(type, "APP1") && gc_bytes_start_with(raw, "Exif", 4)))
    return gc_exif_without_prefix(raw);
  *kind = g_str_equal(type, "xmp") ? GC_BLOCK_XMP : GC_BLOCK_IPTC;
  if (*kind == GC_BLOCK_IPTC && !g_str_equal(type, "iptc"))
    return NULL;
  return gc_bytes_start_with(raw, "8BIM", 4) ? gc_iptc_from_resources(raw, &more)
                                             : g_steal_pointer(&raw);
}

static void make_portable(GcBlock *block, GcBlockKind kind, GBytes *data) {
  if (!data)
    return;
  g_bytes_unref(block->data);
  g_clear_pointer(&block->name, g_free);
  block->kind = kind;
  block->data = data;
}

static void read_text(GcBlock *block, const char *name) {
  g_autofree char *keyword =
      g_strndup(g_bytes_get_data(block->stored, NULL), MIN(g_bytes_get_size(block->stored), 79));
  g_autoptr(GBytes) text = content_of(name, block->stored);
  GcBlockKind kind = GC_BLOCK_METADATA;
  GBytes *data = text ? portable_text(keyword, text, &kind) : NULL;

  block->kind = GC_BLOCK_METADATA;
  g_free(block->name);
  /* ImageMagick writes a text for each EXIF tag, and one note will do for them all. */
  keyword[strcspn(keyword, ":")] = '\0';
  block->name = g_strdup_printf(_("text \"%s\""), keyword);
  make_portable(block, kind, data);
}

static void read_density(GcPage *page, const guint8 *data) {
  guint32 x = (guint32)gc_unpack(data, 4, TRUE), y = (guint32)gc_unpack(data + 4, 4, TRUE);
  guint32 per = data[8] ? 100 : 1;

  if (data[8] || x != y)
    page->resolution = (GcResolution){
        .x = {x, per}, .y = {y, per}, .unit = data[8] ? GC_PER_CENTIMETRE : GC_NO_UNIT};
}

/* A background is given as a sample, so it holds only while their type stays. */
static gboolean keeps_sample_layout(const GcPage *page) {
  return page->model != GC_INDEXED && page->bits >= 8;
}

static void read_chunk(GcPage *page, const char *name, GBytes *chunk) {
  g_autofree char *label = g_strdup_printf(_("%s chunk"), name);
  gsize size = g_bytes_get_size(chunk);

  /* The picture, its palette, and hints about the bytes that are replaced. */
  if (is_among(name, "IHDR PLTE IDAT IEND tRNS hIST iDOT acTL fcTL") ||
      (g_str_equal(name, "bKGD") && !keeps_sample_layout(page)) ||
      (g_str_equal(name, "sBIT") && size != (gsize)gc_page_bands(page)))
    return;

  GcBlock *block =
      gc_page_add_stored(page, GC_BLOCK_OTHER, label, chunk_id(name), g_bytes_ref(chunk));

  block->of_depth = is_among(name, "bKGD sBIT");
  if (is_among(name, "gAMA cHRM cICP mDCV cLLI mDCv cLLi")) {
    block->kind = GC_BLOCK_COLOUR;
  } else if (g_str_equal(name, "sRGB")) {
    block->kind = GC_BLOCK_HINT;
  } else if (is_among(name, "tIME caBX")) {
    block->kind = GC_BLOCK_METADATA;
  } else if (g_str_equal(name, "eXIf")) {
    make_portable(block, GC_BLOCK_EXIF, gc_exif_without_prefix(chunk));
  } else if (size > 0 && g_str_equal(name, "iCCP")) {
    make_portable(block, GC_BLOCK_PROFILE, content_of(name, chunk));
  } else if (size > 0 && is_among(name, "tEXt zTXt iTXt")) {
    read_text(block, name);
  } else if (size == 9 && g_str_equal(name, "pHYs")) {
    block->kind = GC_BLOCK_RESOLUTION;
    read_density(page, g_bytes_get_data(chunk, NULL));
  }
}

gboolean gc_png_read_chunks(GcDocument *document, GError **error) {
  gsize at = SIGNATURE_BYTES;

  for (char name[5] = ""; !g_str_equal(name, "IEND");) {
    if (!gc_document_holds(document, at, FRAMING_BYTES))
      return gc_fail_cut_short(error);

    gsize length = gc_unpack(document->data + at, 4, TRUE);

    if (!gc_document_holds(document, at, FRAMING_BYTES + length))
      return gc_fail_cut_short(error);
    memcpy(name, document->data + at + 4, 4);
    if (g_str_equal(name, "fdAT"))
      return gc_fail_animated(document, error);

    g_autoptr(GBytes) chunk = gc_document_slice(document, at + 8, length);

    read_chunk(gc_document_page(document, 0), name, chunk);
    at += FRAMING_BYTES + length;
  }
  gc_document_add_trailer(document, at);
  return TRUE;
}

static void add_chunk(GcPage *chunks, const char *name, GBytes *content) {
  gc_page_add_stored(chunks, GC_BLOCK_OTHER, NULL, chunk_id(name), content);
}

/* @header is a keyword, its zero, and the number of zlib's method. */
static void add_compressed(GcPage *chunks, const char *name, const char *header, GBytes *data) {
  g_autoptr(GBytes) packed =
      through_zlib(data, g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, -1));

  if (packed)
    add_chunk(chunks, name, gc_bytes_prefixed(header, strlen(header) + 2, packed));
}

static void add_iptc(GcPage *chunks, GBytes *records) {
  enum { BYTES_A_LINE = 36 };
  g_autoptr(GBytes) resources = gc_iptc_to_resources(records);
  gsize size = 0;
  const guint8 *data = g_bytes_get_data(resources, &size);
  GString *text = g_string_new(NULL);

  g_string_printf(text, "\niptc\n%8zu", size);
  for (gsize i = 0; i < size; i++)
    g_string_append_printf(text, "%s%02x", i % BYTES_A_LINE ? "" : "\n", data[i]);

  g_autoptr(GBytes) profile = g_string_free_to_bytes(g_string_append_c(text, '\n'));

  add_compressed(chunks, "zTXt", RAW_PROFILE "iptc\0", profile);
}

static void add_portable(GcPage *chunks, const GcBlock *block) {
  static const char xmp[] = XMP_KEYWORD "\0\0\0\0", comment[] = "Comment\0\0\0\0";
  g_autoptr(GBytes) text = gc_bytes_unpadded(block->data);
  gboolean utf8 = g_utf8_validate_len(g_bytes_get_data(text, NULL), g_bytes_get_size(text), NULL);

  if (block->kind == GC_BLOCK_PROFILE)
    add_compressed(chunks, "iCCP", "ICC profile\0", block->data);
  else if (block->kind == GC_BLOCK_EXIF)
    add_chunk(chunks, "eXIf", g_bytes_ref(block->data));
  else if (block->kind == GC_BLOCK_XMP)
    add_chunk(chunks, "iTXt", gc_bytes_prefixed(xmp, sizeof xmp, text));
  else if (block->kind == GC_BLOCK_IPTC)
    add_iptc(chunks, block->data);
  else if (block->kind == GC_BLOCK_COMMENT && utf8)
    add_chunk(chunks, "iTXt", gc_bytes_prefixed(comment, sizeof comment, text));
  else if (block->kind == GC_BLOCK_COMMENT)
    add_chunk(chunks, "tEXt", gc_bytes_prefixed(comment, sizeof "Comment", text));
}

static void add_density(GcPage *chunks, const GcResolution *resolution) {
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

GcPage *gc_png_make_chunks(const GcWriter *writer, const GcPage *page) {
  GcPage *chunks = gc_page_new();

  if (!writer->same_codec || !gc_page_block(page, GC_BLOCK_RESOLUTION))
    add_density(chunks, &page->resolution);
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (!gc_writer_stored(writer, block))
      add_portable(chunks, block);
    else if (block->id != GC_TRAILER_ID)
      gc_page_add_stored(chunks, GC_BLOCK_OTHER, NULL, block->id, g_bytes_ref(block->stored));
  }
  return chunks;
}
