/* A task as a server of either route sees it: what is asked, and how the outputs are committed. */
#pragma once

#include "batch/plan/formats.h"
#include "batch/plan/output-options.h"
#include "batch/plan/pattern.h"
#include "batch/server/notes.h"
#include "batch/server/protocol.h"
#include "engine/engine.h"

#include <sys/stat.h>

G_BEGIN_DECLS

typedef struct {
  const char *input;
  const char *image, *histogram; /* NULL if that is not to be written */
  gboolean replace_image, replace_histogram;
  int size;                      /* that the image is fitted into, or 0 */
  const GcBatchMessage *message; /* which has the images of all sizes... */
  int next_size;                 /* ...of which those before this are done */
  gboolean has_written;
  gboolean convert; /* to the format that the image's extension names */
  gboolean skip_existing;
  GcOutputOptions output;
  int memory_mb, all_memory_mb; /* this server's share, and what all of them have */
  const char *scratch;
  /* The spool to read instead of the input, and the spool to write. NULL unless a GIMP asks. */
  const char *import, *export;
  const GcFileFormat *import_format; /* NULL if it is unknown to us */
  gboolean only_metadata;            /* GIMP filters and counts the layers itself */
  struct stat original;              /* the input, before it was read */
  GcNotes *notes;
  gboolean skipped;             /* another command wrote the outputs meanwhile */
  const GcFileFormat *exported; /* the format that GIMP is to save the spool in; else NULL */
  GcCodecChoice decoder, encoder;
  int width, height; /* the answer, if only the size is asked for */
  GcMoment taken;    /* likewise */
} GcFileRequest;

/* Reads a "file" message, which must outlive @request, and makes the output's folder. */
gboolean gc_file_request_init(GcFileRequest *request, const GcBatchMessage *message,
                              const char *scratch, GError **error);
void gc_file_request_clear(GcFileRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcFileRequest, gc_file_request_clear)

/* Goes on to the next size that is to be written. FALSE if there is none. */
gboolean gc_file_request_next_size(GcFileRequest *request);

/* Whether there is nothing to write, and only the size of the first picture is wanted. */
gboolean gc_file_request_asks_size(const GcFileRequest *request);

/* @recipe with the second pictures for this input. */
GcRecipe *gc_file_request_bind(const GcFileRequest *request, const GcRecipe *recipe,
                               GError **error);

/* Tells the batch which stage starts. The amounts to read or write extend the timeout. */
void gc_file_request_stage(const char *name, double bytes, double pixels);

char *gc_file_request_histogram_draft(const GcFileRequest *request);

/* Commits the histogram's draft and @image, which is from gc_output_open() or -1. An input is
 * replaced only if no note reports a loss and the input is unchanged. */
gboolean gc_file_request_commit(GcFileRequest *request, int image, GError **error);

/* Sends the "result" message. @error may be NULL. */
void gc_file_request_send_result(const GcFileRequest *request, const GError *error);

/* Copies a "result" from the server that has done the work into @request. */
gboolean gc_file_request_read_result(GcFileRequest *request, const GcBatchMessage *answer,
                                     GError **error);

G_END_DECLS
