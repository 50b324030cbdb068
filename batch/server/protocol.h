/* The conversation between a batch and each of its servers: gimp-cuda-direct, or the procedure
 * plug-in-cuda-batch-serve, which a GIMP runs as its batch interpreter, so that no Scheme is
 * involved. A message is a dictionary whose "kind" is one of these:
 *
 *   from any      hello     it is ready: the build, or an "error"
 *   to any        recipe    once, before the first file; "prove" asks for the back end at once
 *   to any        file      do one file; without outputs, only find its size
 *   from any      stage     what it starts now, and how many more seconds than the timeout it needs
 *   from any      alive     the filter is still working
 *   from any      result    "notes", the codecs, that size, whether it was "skipped", or an "error"
 *   from any      backend   the back end, which starts while the first file is decoded
 *   from direct   return    in place of a result: the file needs GIMP, or to be done "alone"
 *   from GIMP     ask       has GIMP printed anything that means a damaged picture?
 *   to GIMP       answer    an "error" if it has
 *
 * Each GIMP has a gimp-cuda-direct of its own, to which it speaks as a batch does. Its "file" also
 * names the spools to "import" and to "export", and the "result" the format that is "exported".
 */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define GC_PROTOCOL_PROCEDURE "plug-in-cuda-batch-serve"
#define GC_PROTOCOL_FD 3

/* Changes with the messages, so that a command and a plug-in of different builds notice. */
#define GC_PROTOCOL_VERSION PACKAGE_VERSION " (8)"

/* The folder of the server's temporary files, the batch's process, and for GIMP the user's
 * LANGUAGE. */
#define GC_PROTOCOL_ENV_SCRATCH "GIMP_CUDA_BATCH_SCRATCH"
#define GC_PROTOCOL_ENV_OWNER "GIMP_CUDA_BATCH_OWNER"
#define GC_PROTOCOL_ENV_LANGUAGE "GIMP_CUDA_BATCH_LANGUAGE"

/* In a process that a batch started, the socket at GC_PROTOCOL_FD. NULL if that is none. */
GSocket *gc_protocol_parent(void);

/* @format and what follows are as for g_variant_new_parsed(). Any thread may call it. */
gboolean gc_protocol_send(GSocket *socket, const char *format, ...);

/* NULL at the end of the stream, or after anything that is not a message. */
GVariant *gc_protocol_receive(GSocket *socket);

/* A string or a byte string that lasts as long as @message. "" if there is none. */
const char *gc_protocol_text(GVariant *message, const char *key);

/* An integer or a boolean. 0 if there is none. */
int gc_protocol_number(GVariant *message, const char *key);

gboolean gc_protocol_is(GVariant *message, const char *kind);

G_END_DECLS
