/* Lets a test call the PDB of a running gimp-console: see tests/support/harness.py.
 *
 * A request is a line of fields separated by spaces, each "TYPE:value" with the value
 * percent-escaped. The first names the procedure. The reply has the same form, and starts with the
 * microseconds that the call took. Commands of its own move raw pixels and name their format,
 * through GEGL and so not by the code under test. */
#include "tests/plug-ins/test-driver.h"

#include <stdlib.h>

char *field_text(const char *field) {
  return g_uri_unescape_string(strchr(field, ':') + 1, NULL);
}

void write_text(FILE *out, const char *text) {
  g_autofree char *escaped = g_uri_escape_string(text ? text : "", NULL, FALSE);

  fputs(escaped, out);
}

void write_number(FILE *out, double number) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  fputs(g_ascii_dtostr(buffer, sizeof buffer, number), out);
}

/* The file holds packed rows in the drawable's own format. */
static gboolean move_pixels(GcObject drawable, const char *path, gboolean into_gimp) {
  gegl_init(NULL, NULL);
  g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(drawable);
  int width = gegl_buffer_get_width(buffer), height = gegl_buffer_get_height(buffer);
  size_t pitch =
      (size_t)width * (size_t)babl_format_get_bytes_per_pixel(gegl_buffer_get_format(buffer));
  g_autofree char *rows = g_malloc(pitch * 128);
  FILE *file = fopen(path, into_gimp ? "rb" : "wb");
  gboolean whole = file != NULL;

  g_object_set(gegl_config(), "tile-cache-size", (guint64)64 << 20, NULL);
  for (int y = 0; whole && y < height; y += 128) {
    GeglRectangle band = {0, y, width, MIN(128, height - y)};

    if (into_gimp) {
      whole = fread(rows, pitch, (size_t)band.height, file) == (size_t)band.height;
      gegl_buffer_set(buffer, &band, 0, NULL, rows, (int)pitch);
    } else {
      gegl_buffer_get(buffer, &band, 1, NULL, rows, (int)pitch, GEGL_ABYSS_NONE);
      whole = fwrite(rows, pitch, (size_t)band.height, file) == (size_t)band.height;
    }
  }
  gegl_buffer_flush(buffer);
  if (into_gimp)
    gimp_drawable_update(drawable, 0, 0, width, height);
  return file && fclose(file) == 0 && whole;
}

static void answer(const char *line, FILE *out) {
  g_auto(GStrv) fields = g_strsplit(line, " ", -1);
  g_autofree char *name = field_text(fields[0]);

  if (g_strv_length(fields) == 3 && g_str_has_prefix(name, "pixels-")) {
    g_autofree char *id = field_text(fields[1]), *path = field_text(fields[2]);
    gboolean done = move_pixels(drawable_by_id((int)strtol(id, NULL, 10)), path,
                                g_str_equal(name, "pixels-put"));

    fprintf(out, "0 0:%d", done ? GIMP_PDB_SUCCESS : GIMP_PDB_EXECUTION_ERROR);
  } else if (g_str_equal(name, "pixel-format")) {
    g_autofree char *id = field_text(fields[1]);

    gegl_init(NULL, NULL);
    fprintf(out, "0 0:%d 4:", GIMP_PDB_SUCCESS);
    write_text(out,
               babl_get_name(gimp_drawable_get_format(drawable_by_id((int)strtol(id, NULL, 10)))));
  } else {
    call_procedure(name, fields + 1, out);
  }
  fputc('\n', out);
  fflush(out);
}

void serve(void) {
  FILE *in = fopen(g_getenv("TEST_DRIVER_REQUESTS"), "re");
  FILE *out = fopen(g_getenv("TEST_DRIVER_REPLIES"), "we");
  char *line = NULL;
  size_t capacity = 0;

  while (in && out && getline(&line, &capacity, in) > 0)
    answer(g_strchomp(line), out);
  free(line);
}
