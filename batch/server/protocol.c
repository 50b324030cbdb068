#include "batch/server/protocol.h"

#include "engine/base/socket.h"

gboolean gc_protocol_send(GSocket *socket, const char *format, ...) {
  static GMutex sending;
  va_list args;

  va_start(args, format);
  g_autoptr(GVariant) message = g_variant_ref_sink(g_variant_new_parsed_va(format, &args));
  va_end(args);

  g_mutex_lock(&sending);
  gboolean sent = gc_socket_send(socket, 0, message, -1, -1, NULL);
  g_mutex_unlock(&sending);
  return sent;
}

GVariant *gc_protocol_receive(GSocket *socket) {
  guint32 kind = 0;
  g_autoptr(GBytes) body = gc_socket_receive(socket, &kind, NULL, -1, NULL);

  if (!body)
    return NULL;
  return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, body, FALSE));
}

static gpointer open_parent(G_GNUC_UNUSED gpointer unused) {
  return gc_socket_new_from_fd(GC_PROTOCOL_FD, NULL);
}

GSocket *gc_protocol_parent(void) {
  static GOnce opened = G_ONCE_INIT;

  return g_once(&opened, open_parent, NULL);
}

const char *gc_protocol_text(GVariant *message, const char *key) {
  const char *text = "";

  if (!g_variant_lookup(message, key, "&s", &text))
    g_variant_lookup(message, key, "^&ay", &text);
  return text;
}

int gc_protocol_number(GVariant *message, const char *key) {
  int number = 0;

  if (!g_variant_lookup(message, key, "i", &number))
    g_variant_lookup(message, key, "b", &number);
  return number;
}

gboolean gc_protocol_is(GVariant *message, const char *kind) {
  return g_str_equal(gc_protocol_text(message, "kind"), kind);
}
