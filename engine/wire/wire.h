/* The conversation between a client, which is an engine, and the worker. A connection serves any
 * number of jobs, one after another.
 *
 *   worker: GREETING, then READY or UNAVAILABLE
 *   client: JOB                 worker: PLAN, with the ring of slots as a file descriptor
 *   client: BAND, many times    worker: DONE for each, in order
 *   client: FINISH              worker: COUNTERS, for a job that measures
 *
 * Between jobs, for JPEG files (see jpeg.h). The worker may answer with DECLINED,
 * which leaves the work to the client and keeps the connection:
 *
 *   client: DECODE, with a file worker: DECODED. The card keeps the picture as a job's source.
 *   client: ENCODE              worker: ENCODED, with the ring, for a job that kept its result
 *   client: REUSE               worker: DECODED. Such a result becomes the next jobs' source.
 *
 * After an area's last band, a job that makes pixels may start on another area that its plan
 * serves. ALIVE may come while the client waits, and ERROR at any time, which ends the connection.
 * Hanging up cancels what is under way. */
#pragma once

#include "engine/base/socket.h"

G_BEGIN_DECLS

/* Raise this when a message or a request changes. */
#define GC_WIRE_VERSION PACKAGE_VERSION "/8"

/* The worker finds its listening socket here. */
#define GC_WIRE_LISTENER_FD 3
/* The exit status of a worker that was started without that socket or its arguments. */
#define GC_WIRE_EXIT_USAGE 2

typedef enum {
  GC_WIRE_GREETING,    /* (si) the build and the pid. The same in every version. */
  GC_WIRE_ALIVE,       /* i, the permille of the running band that is done */
  GC_WIRE_READY,       /* (ssttisi) device, driver, total and free bytes, a GcUnified, cards */
  GC_WIRE_UNAVAILABLE, /* (is) a GcNoGpu, and the detail */
  GC_WIRE_ERROR,       /* (is) a GcErrorCode, and the message */
  GC_WIRE_JOB,         /* see request.h */
  GC_WIRE_PLAN,        /* (iiitttib) a GcPlan */
  GC_WIRE_BAND,        /* (iiiii) its index, and the area that it is a band of */
  GC_WIRE_DONE,        /* () */
  GC_WIRE_FINISH,      /* () */
  GC_WIRE_COUNTERS,    /* at */
  GC_WIRE_DECODE,      /* ((ii)tay) the settings, the picture's generation, and a GcJpegInput */
  GC_WIRE_DECODED,     /* () */
  GC_WIRE_ENCODE,      /* ay, a GcJpegOutput */
  GC_WIRE_ENCODED,     /* t, the length of the scan at the ring's start */
  GC_WIRE_DECLINED,    /* s, why */
  GC_WIRE_REUSE,       /* t, the generation that the result has as a source */
  GC_WIRE_N_KINDS
} GcWireKind;

/* Why there is no GPU. */
typedef enum {
  GC_NO_GPU_DRIVER,
  GC_NO_GPU_OLD_DRIVER,
  GC_NO_GPU_DEVICE,
  GC_NO_GPU_ARCHITECTURE,
  GC_NO_GPU_OTHER,
  GC_NO_GPU_SUSPENDED, /* the driver fails as it does after a suspend */
} GcNoGpu;

typedef struct {
  GcWireKind kind;
  GVariant *body; /* of the kind's type, whatever was sent */
  int fd;         /* or -1 */
} GcMessage;

#define GC_MESSAGE_INIT                                                                            \
  { GC_WIRE_N_KINDS, NULL, -1 }

void gc_message_clear(GcMessage *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcMessage, gc_message_clear)

const GVariantType *gc_wire_type(GcWireKind kind);

/* How long a silent peer is waited for: GIMP_CUDA_TIMEOUT_MS, or ten seconds. */
int gc_wire_timeout_ms(void);

/* Both fail with GC_ERROR_GPU if the peer is gone or stalls. A floating @body is consumed, NULL is
 * an empty one, and @fd may be -1. */
gboolean gc_wire_send(GSocket *socket, GcWireKind kind, GVariant *body, int fd, GError **error);
gboolean gc_wire_receive(GSocket *socket, GcMessage *message, GError **error);

G_END_DECLS
