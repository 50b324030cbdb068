/* ImageJ, OME and tifffile keep a stack's shape and calibration in its first page's description. */
#include "batch/codecs/tiff/tiff.h"

#include <math.h>

enum { MAX_AXES = 32 };

static gboolean is_imagej(GBytes *description) {
  return gc_bytes_start_with(description, "ImageJ=", 7);
}

static gboolean is_ome(GBytes *description) {
  return gc_bytes_contain(description, "<OME", 4) || gc_bytes_contain(description, ":OME", 4);
}

static gboolean is_shaped(GBytes *description) {
  return gc_bytes_start_with(description, "{", 1) ? gc_bytes_contain(description, "\"shape\":", 8)
                                                  : gc_bytes_start_with(description, "shape=(", 7);
}

gboolean gc_tiff_describes_stack(const GcTag *tag) {
  return tag && tag->id == TIFFTAG_IMAGEDESCRIPTION &&
         (is_imagej(tag->value) || is_ome(tag->value) || is_shaped(tag->value));
}

gboolean gc_tiff_is_imagej(const GcIfd *ifd) {
  const GcTag *tag = gc_ifd_find(ifd, TIFFTAG_IMAGEDESCRIPTION);

  return tag && is_imagej(tag->value);
}

typedef struct {
  guint64 sides[MAX_AXES];
  int n_axes, rows; /* `rows` is the axis of a page's rows, or -1 */
  gsize start, end; /* of the list in the text */
} Shape;

/* A page's rows and columns are the last axes, but for its samples and any axes of length 1. */
static Shape read_shape(const char *text, int width, int height, int samples) {
  const char *key = text[0] == '{' ? strstr(text, "\"shape\":") : text;
  const char *list = key ? strpbrk(key, "[(") : NULL;
  Shape shape = {.rows = -1, .start = list ? (gsize)(list + 1 - text) : 0};

  shape.end = shape.start + strspn(text + shape.start, G_CSET_DIGITS ", ");
  for (char *next = (char *)text + shape.start;
       list && g_ascii_isdigit(*next) && shape.n_axes < MAX_AXES; next += strspn(next, ", "))
    shape.sides[shape.n_axes++] = g_ascii_strtoull(next, &next, 10);
  for (int i = 0; i + 1 < shape.n_axes; i++)
    if (shape.sides[i] == (guint64)height && shape.sides[i + 1] == (guint64)width)
      shape.rows = i;
  /* In 3 x 3 x 3, the last axis is that of the samples. */
  if (samples > 1 && shape.rows == shape.n_axes - 2 && shape.rows > 0 && width == samples &&
      height == samples && shape.sides[shape.rows - 1] == (guint64)samples)
    shape.rows--;
  return shape;
}

static void read_shaped_channels(GcDocument *document, const char *text) {
  const GcPage *first = gc_document_page(document, 0);
  const Shape shape = read_shape(text, first->width, first->height, gc_page_bands(first));
  const char *key = strstr(text, "\"axes\": \""), *axes = key ? key + strlen("\"axes\": \"") : "";
  const int channels = (int)MIN(strcspn(axes, "C\""), MAX_AXES);
  guint64 stride = 1;

  if (channels >= shape.rows || axes[channels] != 'C' || shape.sides[channels] == 0)
    return;
  for (int i = channels + 1; i < shape.rows; i++)
    stride *= shape.sides[i];
  for (guint i = 0; i < document->pages->len; i++)
    gc_document_page(document, (int)i)->series =
        1 + (int)(i / MAX(stride, 1) % shape.sides[channels]);
}

static double imagej_number(const char *text, const char *line) {
  const char *found = strstr(text, line);

  return found ? g_ascii_strtod(found + strlen(line), NULL) : 0;
}

void gc_tiff_read_description(GcDocument *document, const GcIfd *ifd) {
  const GcTag *tag = gc_ifd_find(ifd, TIFFTAG_IMAGEDESCRIPTION);

  if (!gc_tiff_describes_stack(tag))
    return;

  g_autofree char *text = gc_bytes_to_text(tag->value);
  const int channels = (int)fmin(fmax(imagej_number(text, "\nchannels="), 1), G_MAXINT);

  if (is_shaped(tag->value)) {
    read_shaped_channels(document, text);
    return;
  }
  for (int i = 0; i < (int)document->pages->len; i++) {
    GcPage *page = gc_document_page(document, i);

    page->meaning = GC_MEASUREMENT;
    page->calibrated = TRUE;
    page->series = 1 + i % channels;
  }
  if (!is_imagej(tag->value))
    gc_ome_read_channels(document, text);
}

static char *follow_shape(const char *text, const GcPage *page, const GcGeometry *geometry) {
  Shape shape = read_shape(text, geometry->stored[0], geometry->stored[1], gc_page_bands(page));

  if (shape.rows < 0)
    return NULL;

  GString *result = g_string_new_len(text, (gssize)shape.start);

  shape.sides[shape.rows] = (guint64)geometry->result[1];
  shape.sides[shape.rows + 1] = (guint64)geometry->result[0];
  for (int i = 0; i < shape.n_axes; i++)
    g_string_append_printf(result, "%s%" G_GUINT64_FORMAT, i ? ", " : "", shape.sides[i]);
  return g_string_free(g_string_append(result, text + shape.end), FALSE);
}

/* The lines that give the displayed range, and the function that turns samples into units. */
static gboolean is_of_depth(const char *line) {
  return g_regex_match_simple("^(min|max|c[f0-9]|vunit)=", line, G_REGEX_RAW, 0);
}

/* ImageJ's pixel size is the resolution. Its origin is in pixels. */
static char *follow_imagej(const char *text, const GcEdit *edit) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  const gboolean has_origin = strstr(text, "origin=") && gc_geometry_moves(edit->geometry);
  double origin[] = {imagej_number(text, "\nxorigin="), imagej_number(text, "\nyorigin=")};
  GString *result = g_string_new(NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  for (char **line = lines; *line; line++)
    if (**line && !(edit->depth && is_of_depth(*line)) &&
        !(has_origin &&
          (g_str_has_prefix(*line, "xorigin=") || g_str_has_prefix(*line, "yorigin="))))
      g_string_append_printf(result, "%s\n", *line);
  gc_geometry_map(edit->geometry, FALSE, origin);
  for (int axis = 0; axis < 2 && has_origin; axis++)
    g_string_append_printf(result, "%corigin=%s\n", "xy"[axis],
                           g_ascii_dtostr(number, sizeof number, origin[axis]));
  return g_string_free(result, FALSE);
}

void gc_tiff_follow_description(GcPage *page, const GcEdit *edit) {
  GcBlock *block = gc_page_find(page, TIFFTAG_IMAGEDESCRIPTION);

  if (!block || block->kind != GC_BLOCK_OTHER ||
      !(gc_geometry_moves(edit->geometry) || edit->depth || edit->new_bands))
    return;

  g_autofree char *text = gc_bytes_to_text(block->data), *edited = NULL;

  if (is_imagej(block->data))
    edited = follow_imagej(text, edit);
  else if (!edit->new_bands)
    edited = is_shaped(block->data) ? follow_shape(text, page, edit->geometry)
                                    : gc_ome_follow(text, edit);
  if (edited) {
    gc_block_replace(block, g_bytes_new(edited, strlen(edited) + 1));
    return;
  }
  /* A shape alone says nothing that the pages do not. */
  if (!g_regex_match_simple("^({\"shape\": \\[[^]]*]}|shape=.*)$", text, G_REGEX_RAW, 0))
    gc_edit_note_stale(edit, gc_block_name(block));
  g_ptr_array_remove(page->blocks, block);
}
