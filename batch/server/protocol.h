/* The messages between a batch and each of its servers. A server is a gimp-cuda-direct, or a GIMP
 * that runs plug-in-cuda-batch-serve as its batch interpreter, so that no Scheme is involved.
 *
 * A GIMP server has a gimp-cuda-direct do its pixels, and sends it the same messages. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define GC_PROTOCOL_PROCEDURE "plug-in-cuda-batch-serve"
#define GC_PROTOCOL_FD 3

/* Changes with the messages, so that a command and a plug-in of different builds notice. */
#define GC_PROTOCOL_VERSION PACKAGE_VERSION " (11)"

/* The server's scratch folder, the batch's pid, and for GIMP the user's LANGUAGE. */
#define GC_PROTOCOL_ENV_SCRATCH "GIMP_CUDA_BATCH_SCRATCH"
#define GC_PROTOCOL_ENV_OWNER "GIMP_CUDA_BATCH_OWNER"
#define GC_PROTOCOL_ENV_LANGUAGE "GIMP_CUDA_BATCH_LANGUAGE"

/* Each kind of message, with its fields. An empty text arrives as NULL. */
// clang-format off
#define GC_EACH_BATCH_MESSAGE(MESSAGE, TEXT, NUMBER, LIST)                                         \
  /* From a server, first: it is ready, unless there is an error. */                              \
  MESSAGE(HELLO, hello, TEXT(hello, version) TEXT(hello, program) TEXT(hello, error))              \
  /* To a server, once, before the first file. */                                                 \
  MESSAGE(RECIPE, recipe, TEXT(recipe, text) NUMBER(recipe, starts_backend))                       \
  /* To a server: see GcFileRequest. Without outputs, it only finds the size and the date. */        \
  MESSAGE(FILE, file,                                                                              \
          TEXT(file, input) LIST(file, images) TEXT(file, histogram) TEXT(file, options)            \
          NUMBER(file, replace_images) NUMBER(file, replace_histogram) NUMBER(file, convert)        \
          NUMBER(file, skip_existing) NUMBER(file, memory_mb) NUMBER(file, all_memory_mb)          \
          TEXT(file, import) TEXT(file, import_format) TEXT(file, export)                          \
          NUMBER(file, only_metadata) NUMBER(file, n_tasks) NUMBER(file, n_cores))                 \
  /* From a server: what it starts now, and how many seconds it needs beyond the timeout. */      \
  MESSAGE(STAGE, stage, TEXT(stage, name) NUMBER(stage, seconds))                                  \
  /* From a server: the filter is still working. */                                               \
  MESSAGE(ALIVE, alive, NUMBER(alive, unused))                                                     \
  /* From a server: the file is done, skipped or has failed. */                                   \
  MESSAGE(RESULT, result,                                                                          \
          TEXT(result, error) LIST(result, notes) TEXT(result, loss) NUMBER(result, skipped)       \
          NUMBER(result, width) NUMBER(result, height) NUMBER(result, decoder)                     \
          NUMBER(result, encoder) TEXT(result, exported) NUMBER(result, day) NUMBER(result, millisecond))                                          \
  /* From a direct server, in place of a result: the file needs GIMP, or all the memory. */       \
  MESSAGE(DECLINED, declined, TEXT(declined, error) NUMBER(declined, needs_all_memory))            \
  /* From a server: which back end has started, or why the GPU has not. */                        \
  MESSAGE(BACKEND, backend,                                                                        \
          NUMBER(backend, cuda) NUMBER(backend, cards) NUMBER(backend, refuses)                    \
          NUMBER(backend, falls_back) TEXT(backend, reason))                                       \
  /* From a GIMP: has it printed anything that means a damaged picture? */                        \
  MESSAGE(ASK_LOG, ask_log, NUMBER(ask_log, unused))                                               \
  /* To a GIMP: the answer. */                                                                    \
  MESSAGE(LOG, log, TEXT(log, error) TEXT(log, warning))
// clang-format on

#define GC_MESSAGE_KIND(KIND, kind, fields) GC_MESSAGE_##KIND,
#define GC_MESSAGE_BODY(KIND, kind, fields)                                                        \
  struct {                                                                                         \
    fields                                                                                         \
  } kind;
#define GC_MESSAGE_TEXT(kind, name) const char *name;
#define GC_MESSAGE_NUMBER(kind, name) int name;
#define GC_MESSAGE_LIST(kind, name) const char *const *name;

typedef enum { GC_EACH_BATCH_MESSAGE(GC_MESSAGE_KIND, , , ) } GcBatchMessageKind;

typedef struct {
  GcBatchMessageKind kind;
  union {
    GC_EACH_BATCH_MESSAGE(GC_MESSAGE_BODY, GC_MESSAGE_TEXT, GC_MESSAGE_NUMBER, GC_MESSAGE_LIST)
  };
  GPtrArray *owned; /* the texts and lists of a message that was received */
} GcBatchMessage;

/* The socket at GC_PROTOCOL_FD, in a process that a batch started. NULL if there is no socket. */
GSocket *gc_protocol_parent(void);

/* Thread-safe. */
gboolean gc_protocol_send(GSocket *socket, const GcBatchMessage *message);

/* NULL at the end of the stream, or after anything that is not a message. */
GcBatchMessage *gc_protocol_receive(GSocket *socket);
void gc_batch_message_free(GcBatchMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcBatchMessage, gc_batch_message_free)

G_END_DECLS
