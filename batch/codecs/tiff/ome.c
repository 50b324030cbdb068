/* The XML that describes an OME-TIFF. */
#include "batch/codecs/tiff/tiff.h"

#include <glib/gi18n-lib.h>
#include <libxml/parser.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

static xmlDoc *parse(const char *text) {
  return xmlReadMemory(text, (int)MIN(strlen(text), G_MAXINT), NULL, NULL,
                       XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
}

/* The first element called @name, from @node on. */
static xmlNode *find(xmlNode *node, const char *name) {
  while (node && !(node->type == XML_ELEMENT_NODE && g_str_equal((const char *)node->name, name)))
    node = node->next;
  return node;
}

#define FOR_EACH_CHILD(child, parent, name)                                                        \
  for (xmlNode * (child) = (parent) ? find((parent)->children, name) : NULL; child;                \
       (child) = find((child)->next, name))

static double get_number(const xmlNode *node, const char *name, double otherwise) {
  xmlChar *text = node ? xmlGetProp(node, BAD_CAST name) : NULL;
  const double number = text ? g_ascii_strtod((const char *)text, NULL) : otherwise;

  xmlFree(text);
  return number;
}

static int get_count(const xmlNode *node, const char *name, int otherwise) {
  return (int)fmin(fmax(get_number(node, name, otherwise), 0), 1 << 30);
}

static void set_number(xmlNode *node, const char *name, double number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (isfinite(number))
    xmlSetProp(node, BAD_CAST name, BAD_CAST g_ascii_formatd(text, sizeof text, "%.15g", number));
}

/* Gives each channel of an image a series, from *@series on. Its first page is *@first. */
static void number_channels(GcDocument *document, xmlNode *pixels, int *first, int *series) {
  xmlChar *order = xmlGetProp(pixels, BAD_CAST "DimensionOrder");
  const int samples = MAX(get_count(find(pixels->children, "Channel"), "SamplesPerPixel", 1), 1);
  const int n_pages = (int)document->pages->len, start = *first;
  const int channels = CLAMP(get_count(pixels, "SizeC", 1) / samples, 1, n_pages);
  const int depths = CLAMP(get_count(pixels, "SizeZ", 1), 1, n_pages),
            times = CLAMP(get_count(pixels, "SizeT", 1), 1, n_pages);
  double stride = 1;

  for (const xmlChar *axis = order; axis && *axis && *axis != 'C'; axis++)
    stride = fmin(stride * (*axis == 'Z' ? depths : *axis == 'T' ? times : 1), n_pages);
  xmlFree(order);
  *first = (int)fmin(start + (double)channels * depths * times, n_pages);
  for (int i = start; i < *first; i++)
    gc_document_page(document, i)->series = *series + (i - start) / (int)stride % channels;
  /* Planes may also be listed one by one, in any order. */
  FOR_EACH_CHILD (plane, pixels, "TiffData")
    if (get_count(plane, "PlaneCount", 1) == 1 && get_count(plane, "IFD", n_pages) < n_pages)
      gc_document_page(document, get_count(plane, "IFD", 0))->series =
          *series + get_count(plane, "FirstC", 0) % channels;
  *series = MIN(*series + channels, 1 << 30);
}

void gc_ome_read_channels(GcDocument *document, const char *text) {
  g_autoptr(xmlDoc) xml = parse(text);
  int first = 0, series = 1;

  FOR_EACH_CHILD (image, xmlDocGetRootElement(xml), "Image")
    FOR_EACH_CHILD (pixels, image, "Pixels")
      number_channels(document, pixels, &first, &series);
}

static gboolean follow_pixels(xmlNode *pixels, const GcEdit *edit) {
  static const char *const sides[] = {"SizeX", "SizeY"}, *const steps[] = {"PhysicalSizeX",
                                                                           "PhysicalSizeY"};
  const double old_steps[] = {get_number(pixels, steps[0], NAN), get_number(pixels, steps[1], NAN)};
  GcGeometry geometry;

  /* The images of one file may differ in size. */
  if (!gc_geometry_init(&geometry, MAX(get_count(pixels, sides[0], 1), 1),
                        MAX(get_count(pixels, sides[1], 1), 1), edit->geometry->orientation,
                        edit->recipe, NULL))
    return FALSE;
  for (int axis = 0; axis < 2 && gc_geometry_moves(&geometry); axis++) {
    set_number(pixels, sides[axis], geometry.result[axis]);
    set_number(pixels, steps[axis],
               old_steps[gc_geometry_transposes(&geometry) ? !axis : axis] /
                   gc_geometry_scale(&geometry, axis));
  }
  if (edit->depth) {
    xmlSetProp(pixels, BAD_CAST "Type",
               BAD_CAST(edit->depth == GC_DEPTH_8    ? "uint8"
                        : edit->depth == GC_DEPTH_16 ? "uint16"
                                                     : "float"));
    xmlUnsetProp(pixels, BAD_CAST "SignificantBits");
  }
  return TRUE;
}

static gboolean remove_children(xmlNode *parent, const char *name) {
  gboolean any = FALSE;

  for (xmlNode *child; (child = find(parent->children, name)); any = TRUE) {
    xmlUnlinkNode(child);
    xmlFreeNode(child);
  }
  return any;
}

char *gc_ome_follow(const char *text, const GcEdit *edit) {
  g_autoptr(xmlDoc) xml = parse(text);
  xmlNode *root = xmlDocGetRootElement(xml);
  const gboolean moves = gc_geometry_moves(edit->geometry);
  xmlChar *written = NULL;
  int size = 0;

  if (!root)
    return NULL;
  FOR_EACH_CHILD (image, root, "Image") {
    FOR_EACH_CHILD (pixels, image, "Pixels")
      if (!follow_pixels(pixels, edit))
        return NULL;
    if (moves)
      remove_children(image, "ROIRef");
  }
  if (moves && remove_children(root, "ROI"))
    gc_edit_note_stale(edit, _("regions of interest"));
  xmlDocDumpMemoryEnc(xml, &written, &size, "UTF-8");

  char *result = g_strdup((const char *)written);

  xmlFree(written);
  return result;
}
