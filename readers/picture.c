#include "readers/picture.h"

#include "engine/base/error.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

static char *reader;

void gc_picture_file_set_reader(char *path) {
  g_free(reader);
  reader = path;
}

static char *find_reader(void) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *beside = g_path_get_dirname(self ? self : "/");

  return reader ? g_strdup(reader) : g_build_filename(beside, GC_DIRECT_PROGRAM, NULL);
}

static GcPictureFile *unpack(GBytes *printed) {
  gsize size = 0;
  const guint8 *bytes = g_bytes_get_data(printed, &size);
  GcPictureFile header;

  if (size < sizeof header)
    return NULL;
  memcpy(&header, bytes, sizeof header);
  size -= sizeof header;
  if (size != (size_t)header.width * (size_t)header.height * gc_pixel_bytes(&header.format))
    return NULL;
  header.pixels = g_memdup2(bytes + sizeof header, size);
  return g_memdup2(&header, sizeof header);
}

/* @limit may be NULL. */
static GcPictureFile *ask_reader(const char *command, const char *argument, const char *limit,
                                 GError **error) {
  g_autofree char *program = find_reader();
  g_autoptr(GError) cause = NULL;
  g_autoptr(GBytes) printed = NULL;
  g_autoptr(GSubprocess) process =
      g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, &cause,
                       program, command, argument, limit, NULL);

  if (!process || !g_subprocess_communicate(process, NULL, NULL, &printed, NULL, &cause)) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }

  int status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process) : -1;
  GcPictureFile *picture = status == 0 ? unpack(printed) : NULL;

  if ((status == GC_EXIT_BAD_PICTURE || status == GC_EXIT_NO_PICTURE) && g_bytes_get_size(printed))
    gc_fail(error, status == GC_EXIT_NO_PICTURE ? GC_ERROR_UNAVAILABLE : GC_ERROR_INPUT, "%.*s",
            (int)g_bytes_get_size(printed), (const char *)g_bytes_get_data(printed, NULL));
  else if (!picture)
    gc_fail(error, GC_ERROR_INPUT, _("a library crashed while loading it"));
  return picture;
}

GcPictureFile *gc_picture_file_load(const char *path, int max_pixels, GcPictureColours colours,
                                    GError **error) {
  g_autofree char *most = g_strdup_printf("%d", max_pixels);

  /* A pipe would be waited on for ever. */
  if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    gc_fail(error, GC_ERROR_INPUT, _("this is not an ordinary file"));
    return NULL;
  }
  return ask_reader(colours == GC_IN_SRGB ? "srgb" : "samples", path, most, error);
}

GcPictureFile *gc_lettering_draw(const char *text, GError **error) {
  return ask_reader("lettering", text, NULL, error);
}
