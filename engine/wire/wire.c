#include "engine/wire/wire.h"

#include "engine/base/error.h"
#include "engine/wire/request.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

const GVariantType *gc_wire_type(GcWireKind kind) {
  static const char *const types[GC_WIRE_N_KINDS] = {
      [GC_WIRE_GREETING] = "(si)",   [GC_WIRE_ALIVE] = "i",
      [GC_WIRE_READY] = "(ssttisi)", [GC_WIRE_UNAVAILABLE] = "(is)",
      [GC_WIRE_ERROR] = "(is)",      [GC_WIRE_JOB] = GC_REQUEST_TYPE,
      [GC_WIRE_PLAN] = "(iiitttib)", [GC_WIRE_BAND] = "(iiiii)",
      [GC_WIRE_DONE] = "()",         [GC_WIRE_FINISH] = "()",
      [GC_WIRE_COUNTERS] = "at",     [GC_WIRE_DECODE] = ("(" GC_SETTINGS_TYPE "tay)"),
      [GC_WIRE_DECODED] = "()",      [GC_WIRE_ENCODE] = "ay",
      [GC_WIRE_ENCODED] = "t",       [GC_WIRE_DECLINED] = "s",
      [GC_WIRE_REUSE] = "t",
  };

  return G_VARIANT_TYPE(types[kind]);
}

void gc_message_clear(GcMessage *message) {
  g_clear_pointer(&message->body, g_variant_unref);
  if (message->fd >= 0)
    close(message->fd);
  message->fd = -1;
}

int gc_wire_timeout_ms(void) {
  const char *text = g_getenv("GIMP_CUDA_TIMEOUT_MS");
  guint64 ms = 10000;

  if (text)
    g_ascii_string_to_unsigned(text, 10, 200, 3600000, &ms, NULL);
  return (int)ms;
}

static gboolean fail_from_socket(const GError *cause, GError **error) {
  if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
    return gc_fail(error, GC_ERROR_INPUT, "malformed message");
  if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    return gc_fail(error, GC_ERROR_GPU, _("the GPU worker does not answer"));
  return gc_fail(error, GC_ERROR_GPU, _("the GPU worker stopped unexpectedly"));
}

gboolean gc_wire_send(GSocket *socket, GcWireKind kind, GVariant *body, int fd, GError **error) {
  g_autoptr(GVariant) owned = g_variant_ref_sink(body ? body : g_variant_new("()"));
  g_autoptr(GError) cause = NULL;

  if (!gc_socket_send(socket, kind, owned, fd, gc_wire_timeout_ms(), &cause))
    return fail_from_socket(cause, error);
  return TRUE;
}

gboolean gc_wire_receive(GSocket *socket, GcMessage *message, GError **error) {
  g_autoptr(GError) cause = NULL;
  guint32 kind = 0;

  gc_message_clear(message);
  g_autoptr(GBytes) body =
      gc_socket_receive(socket, &kind, &message->fd, gc_wire_timeout_ms(), &cause);
  if (!body)
    return fail_from_socket(cause, error);
  if (kind >= GC_WIRE_N_KINDS)
    return gc_fail(error, GC_ERROR_INPUT, "malformed message");
  message->kind = kind;
  message->body = g_variant_ref_sink(g_variant_new_from_bytes(gc_wire_type(kind), body, FALSE));
  return TRUE;
}
