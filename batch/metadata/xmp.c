#include "batch/metadata/xmp.h"

#include "batch/picture/bytes.h"

#include <exempi/xmp.h>

#define DUBLIN_CORE "http://purl.org/dc/elements/1.1/"
#define NOTE_SCHEMA "http://ns.adobe.com/xmp/note/"
#define EXTENSION "HasExtendedXMP"

typedef struct _XmpString String;
typedef struct _XmpIterator Iterator;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(String, xmp_string_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Iterator, xmp_iterator_free)

static void node_free(gpointer data) {
  GcXmpNode *node = data;

  g_free(node->schema);
  g_free(node->path);
  g_free(node->name);
  g_free(node->value);
  g_ptr_array_unref(node->children);
  g_free(node);
}

static gboolean is_inside(const GcXmpNode *node, const GcXmpNode *outer) {
  return g_str_has_prefix(node->path, outer->path) && node->path[strlen(outer->path)] &&
         strchr("/[", node->path[strlen(outer->path)]);
}

static void add_node(GcXmp *xmp, const char *schema, const char *path, const char *value,
                     guint32 options) {
  GcXmpNode *node = g_new(GcXmpNode, 1);
  const char *colon = strrchr(path, ':');

  *node = (GcXmpNode){.path = g_strdup(path),
                      .name = g_strdup(!colon || g_str_has_suffix(path, "]") ? "" : colon + 1),
                      .value = g_strdup(value),
                      .options = options,
                      .parent = xmp->nodes->len > 0 ? xmp->nodes->pdata[xmp->nodes->len - 1] : NULL,
                      .children = g_ptr_array_new()};
  while (node->parent && !is_inside(node, node->parent))
    node->parent = node->parent->parent;
  node->schema = g_strdup(node->parent ? node->parent->schema : schema);
  if (node->parent)
    g_ptr_array_add(node->parent->children, node);
  g_ptr_array_add(xmp->nodes, node);
}

static void list_nodes(GcXmp *xmp) {
  g_autoptr(Iterator) iterator = xmp_iterator_new(xmp->exempi, NULL, NULL, XMP_ITER_PROPERTIES);
  g_autoptr(String) schema = xmp_string_new(), path = xmp_string_new(), value = xmp_string_new();
  guint32 options = 0;

  while (iterator && xmp_iterator_next(iterator, schema, path, value, &options))
    if (xmp_string_len(path) > 0)
      add_node(xmp, xmp_string_cstr(schema), xmp_string_cstr(path), xmp_string_cstr(value),
               options);
}

/* Exempi takes bare RDF for an empty packet, and refuses the zeros that formats add. */
static XmpPtr open_packet(GBytes *packet) {
  static gboolean started;
  g_autofree char *text = gc_bytes_to_text(packet);
  const char *start = strstr(text, "<rdf:RDF"), *end = g_strrstr(text, "</rdf:RDF>");

  started = started || xmp_init();
  if (!start || !end || end < start)
    return g_bytes_get_size(packet) > 0
               ? xmp_new(g_bytes_get_data(packet, NULL), g_bytes_get_size(packet))
               : NULL;
  if (strstr(text, ":xmpmeta") || strstr(text, ":xapmeta"))
    return xmp_new(text, strlen(text));

  g_autofree char *wrapped = g_strdup_printf(
      "<x:xmpmeta xmlns:x='adobe:ns:meta/'>%.*s</rdf:RDF></x:xmpmeta>", (int)(end - start), start);

  return xmp_new(wrapped, strlen(wrapped));
}

GcXmp *gc_xmp_parse(GBytes *packet) {
  XmpPtr exempi = packet ? open_packet(packet) : NULL;

  if (!exempi)
    return NULL;

  GcXmp *xmp = g_new(GcXmp, 1);

  *xmp = (GcXmp){.exempi = exempi, .nodes = g_ptr_array_new_with_free_func(node_free)};
  list_nodes(xmp);
  return xmp;
}

void gc_xmp_free(GcXmp *xmp) {
  xmp_free(xmp->exempi);
  g_ptr_array_unref(xmp->nodes);
  g_free(xmp);
}

GBytes *gc_xmp_serialise(GcXmp *xmp) {
  g_autoptr(String) text = xmp_string_new();

  /* From the end, so that the items of an array keep their numbers. */
  for (guint i = xmp->nodes->len; i-- > 0;) {
    const GcXmpNode *node = xmp->nodes->pdata[i];

    if (node->removed)
      xmp_delete_property(xmp->exempi, node->schema, node->path);
  }
  xmp_serialize_and_format(xmp->exempi, text, XMP_SERIAL_USECOMPACTFORMAT, 1, "\n", " ", 0);
  return g_bytes_new(xmp_string_cstr(text), xmp_string_len(text));
}

GcXmpNode *gc_xmp_property(const GcXmp *xmp, const char *schema, const char *name) {
  for (guint i = 0; i < xmp->nodes->len; i++) {
    GcXmpNode *node = xmp->nodes->pdata[i];

    if (!node->parent && g_str_equal(node->name, name) && g_str_equal(node->schema, schema))
      return node;
  }
  return NULL;
}

GcXmpNode *gc_xmp_field(const GcXmpNode *node, const char *name) {
  for (guint i = 0; node && i < node->children->len; i++)
    if (g_str_equal(((const GcXmpNode *)node->children->pdata[i])->name, name))
      return node->children->pdata[i];
  return NULL;
}

double gc_xmp_number(const GcXmpNode *node) {
  char *end = NULL;
  const double number = node ? g_ascii_strtod(node->value, &end) : 0;

  return end && *end == '/' ? number / g_ascii_strtod(end + 1, NULL) : number;
}

void gc_xmp_set(GcXmp *xmp, GcXmpNode *node, const char *value) {
  if (!node || !XMP_IS_PROP_SIMPLE(node->options) || g_str_equal(node->value, value))
    return;
  xmp_set_property(xmp->exempi, node->schema, node->path, value, 0);
  xmp->changed = TRUE;
}

void gc_xmp_set_number(GcXmp *xmp, GcXmpNode *node, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  gc_xmp_set(xmp, node, g_ascii_formatd(text, sizeof text, "%.8g", number));
}

void gc_xmp_remove(GcXmp *xmp, GcXmpNode *node) {
  if (node)
    node->removed = xmp->changed = TRUE;
}

GBytes *gc_xmp_with_rights(GBytes *packet, const char *copyright, const char *artist) {
  static const char empty[] =
      "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'></rdf:RDF>";
  g_autoptr(GBytes) nothing = g_bytes_new_static(empty, strlen(empty));
  g_autoptr(GcXmp) xmp = gc_xmp_parse(packet);

  if (!xmp)
    xmp = gc_xmp_parse(nothing);
  if (copyright) {
    xmp_delete_property(xmp->exempi, DUBLIN_CORE, "rights");
    xmp_set_localized_text(xmp->exempi, DUBLIN_CORE, "rights", "", "x-default", copyright, 0);
  }
  if (artist) {
    xmp_delete_property(xmp->exempi, DUBLIN_CORE, "creator");
    xmp_append_array_item(xmp->exempi, DUBLIN_CORE, "creator",
                          XMP_PROP_VALUE_IS_ARRAY | XMP_PROP_ARRAY_IS_ORDERED, artist, 0);
  }
  return gc_xmp_serialise(xmp);
}

gboolean gc_xmp_equal(GBytes *a, GBytes *b) {
  g_autoptr(GcXmp) first = gc_xmp_parse(a), second = gc_xmp_parse(b);
  g_autoptr(String) value = xmp_string_new();

  if (!first || !second || first->nodes->len != second->nodes->len)
    return FALSE;
  for (guint i = 0; i < second->nodes->len; i++) {
    const GcXmpNode *node = second->nodes->pdata[i];

    if (!xmp_get_property(first->exempi, node->schema, node->path, value, NULL) ||
        !g_str_equal(xmp_string_cstr(value), node->value))
      return FALSE;
  }
  return TRUE;
}

/* An upper estimate of the serialised size, which allows for many escaped characters. */
static gsize estimate_size(const GcXmpNode *node) {
  gsize size = strlen(node->value) * 3 / 2 + 2 * strlen(node->name) + strlen(node->schema) + 80;

  for (guint i = 0; i < node->children->len; i++)
    size += estimate_size(node->children->pdata[i]);
  return size;
}

char *gc_xmp_extension_name(GBytes *extension) {
  g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, extension);

  return g_ascii_strup(digest, -1);
}

GBytes *gc_xmp_split(GBytes *packet, gsize size, GBytes **extension) {
  g_autoptr(GcXmp) first = gc_xmp_parse(packet), second = gc_xmp_parse(packet);
  gsize available = size - 1024; /* less the packet's wrapper */

  if (!first || !second)
    return NULL;
  for (guint i = 0; i < first->nodes->len; i++) {
    GcXmpNode *node = first->nodes->pdata[i];
    const gsize needed = node->parent ? 0 : estimate_size(node);

    if (needed > available) {
      gc_xmp_remove(first, node);
    } else if (needed > 0) {
      gc_xmp_remove(second, second->nodes->pdata[i]);
      available -= needed;
    }
  }
  *extension = gc_xmp_serialise(second);

  g_autofree char *name = gc_xmp_extension_name(*extension);

  xmp_set_property(first->exempi, NOTE_SCHEMA, EXTENSION, name, 0);

  g_autoptr(GBytes) standard = gc_xmp_serialise(first);

  return g_bytes_get_size(standard) <= size ? g_steal_pointer(&standard) : NULL;
}

GBytes *gc_xmp_join(GBytes *packet, GBytes *extension) {
  g_autoptr(GcXmp) whole = gc_xmp_parse(packet), rest = gc_xmp_parse(extension);

  if (!whole || !rest)
    return NULL;
  for (guint i = 0; i < rest->nodes->len; i++) {
    const GcXmpNode *node = rest->nodes->pdata[i];

    xmp_set_property(whole->exempi, node->schema, node->path,
                     XMP_IS_PROP_SIMPLE(node->options) ? node->value : NULL,
                     node->options & (XMP_PROP_COMPOSITE_MASK | XMP_PROP_VALUE_IS_URI));
  }
  xmp_delete_property(whole->exempi, NOTE_SCHEMA, EXTENSION);
  return gc_xmp_serialise(whole);
}
