/* Answers a client's messages about JPEG files. */
#pragma once

#include "cuda/worker/pipeline.h"

typedef struct {
  GcWireKind kind;
  GVariant *body; /* floating */
  int fd;         /* the store's own, or -1 */
} GcReply;

/* Called out of turn. After GC_ERROR_DECLINED or GC_ERROR_MEMORY the connection can go on. */
gboolean gc_files_answer(GcCard *card, GcPipeline *pipeline, const GcMessage *message,
                         GcReply *reply, GError **error);
