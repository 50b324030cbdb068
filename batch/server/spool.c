#include "batch/server/spool.h"

#include <string.h>

GArray *gc_spool_list(const guint8 *data, gsize size) {
  g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(GcSpoolPage));

  for (gsize at = 0; at < size || pages->len == 0;) {
    GcSpoolPage page;

    if (size - at < sizeof page.header)
      return NULL;
    memcpy(&page.header, data + at, sizeof page.header);

    const gsize profile = at + sizeof page.header, comment = profile + page.header.profile_size;
    const gsize pixels = comment + page.header.comment_size;

    at = pixels +
         gc_pixel_bytes(&page.header.format) * (gsize)page.header.width * (gsize)page.header.height;
    if (at > size)
      return NULL;
    page.profile = data + profile;
    page.comment = data + comment;
    page.pixels = data + pixels;
    g_array_append_val(pages, page);
  }
  return g_steal_pointer(&pages);
}

char *gc_spool_carrier(const char *path) {
  return g_strconcat(path, ".png", NULL);
}
