/* A message travels as a dictionary, so that any version can read another's hello. */
#include "batch/server/protocol.h"

#include "engine/base/socket.h"

static void put_text(GVariantDict *fields, const char *key, const char *text) {
  if (text && *text)
    g_variant_dict_insert(fields, key, g_utf8_validate(text, -1, NULL) ? "s" : "^ay", text);
}

static void put_list(GVariantDict *fields, const char *key, const char *const *list) {
  if (list)
    g_variant_dict_insert(fields, key, "^aay", list);
}

#define PUT_TEXT(kind, name) put_text(&fields, #name, message->kind.name);
#define PUT_NUMBER(kind, name) g_variant_dict_insert(&fields, #name, "i", message->kind.name);
#define PUT_LIST(kind, name) put_list(&fields, #name, message->kind.name);
#define PUT_MESSAGE(KIND, name, put_fields)                                                        \
  case GC_MESSAGE_##KIND:                                                                          \
    put_text(&fields, "kind", #name);                                                              \
    { put_fields }                                                                                 \
    break;

gboolean gc_protocol_send(GSocket *socket, const GcBatchMessage *message) {
  static GMutex sending;
  GVariantDict fields;

  g_variant_dict_init(&fields, NULL);
  switch (message->kind) { GC_EACH_BATCH_MESSAGE(PUT_MESSAGE, PUT_TEXT, PUT_NUMBER, PUT_LIST) }

  g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_dict_end(&fields));

  g_mutex_lock(&sending);
  gboolean sent = gc_socket_send(socket, 0, body, -1, -1, NULL);
  g_mutex_unlock(&sending);
  return sent;
}

static const char *take_text(GVariant *fields, const char *key, GPtrArray *owned) {
  char *text = NULL;

  if (!g_variant_lookup(fields, key, "s", &text) && !g_variant_lookup(fields, key, "^ay", &text))
    return NULL;
  g_ptr_array_add(owned, text);
  return *text ? text : NULL;
}

static const char *const *take_list(GVariant *fields, const char *key, GPtrArray *owned) {
  char **list = NULL;

  if (!g_variant_lookup(fields, key, "^aay", &list))
    return NULL;
  for (char **text = list; *text; text++)
    g_ptr_array_add(owned, *text);
  g_ptr_array_add(owned, list);
  return (const char *const *)list;
}

#define TAKE_TEXT(kind, name) message->kind.name = take_text(fields, #name, message->owned);
#define TAKE_NUMBER(kind, name) g_variant_lookup(fields, #name, "i", &message->kind.name);
#define TAKE_LIST(kind, name) message->kind.name = take_list(fields, #name, message->owned);
#define TAKE_MESSAGE(KIND, name, take_fields)                                                      \
  if (g_strcmp0(kind, #name) == 0) {                                                               \
    message->kind = GC_MESSAGE_##KIND;                                                             \
    { take_fields }                                                                                \
    return g_steal_pointer(&message);                                                              \
  }

GcBatchMessage *gc_protocol_receive(GSocket *socket) {
  guint32 unused = 0;
  g_autoptr(GBytes) body = gc_socket_receive(socket, &unused, NULL, -1, NULL);

  if (!body)
    return NULL;

  g_autoptr(GVariant) fields =
      g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, body, FALSE));
  g_autoptr(GcBatchMessage) message = g_new0(GcBatchMessage, 1);

  message->owned = g_ptr_array_new_with_free_func(g_free);

  const char *kind = take_text(fields, "kind", message->owned);

  GC_EACH_BATCH_MESSAGE(TAKE_MESSAGE, TAKE_TEXT, TAKE_NUMBER, TAKE_LIST)
  return NULL;
}

void gc_batch_message_free(GcBatchMessage *message) {
  g_ptr_array_unref(message->owned);
  g_free(message);
}

static gpointer open_parent(G_GNUC_UNUSED gpointer unused) {
  return gc_socket_new_from_fd(GC_PROTOCOL_FD, NULL);
}

GSocket *gc_protocol_parent(void) {
  static GOnce opened = G_ONCE_INIT;

  return g_once(&opened, open_parent, NULL);
}
