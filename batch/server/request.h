/* One file as a server of either route sees it: what is asked, and how the outputs get in place. */
#pragma once

#include "batch/plan/formats.h"
#include "batch/plan/output-options.h"
#include "batch/server/notes.h"
#include "batch/server/protocol.h"

#include <sys/stat.h>

G_BEGIN_DECLS

typedef struct {
  const char *input;
  const char *image, *histogram; /* NULL if that is not to be written */
  gboolean replace_image, replace_histogram;
  gboolean convert; /* to the format that the image's extension names */
  gboolean skip_existing;
  GcOutputOptions output;
  int memory_mb, all_memory_mb; /* this server's share, and what all of them have */
  const char *scratch;
  /* From a GIMP, and else NULL: the spool to read in the input's place, and the one to write. */
  const char *import, *export;
  const GcFileFormat *import_format; /* NULL if it is unknown to us */
  gboolean only_metadata;            /* that GIMP filters and counts the layers itself */
  struct stat original;              /* the input, before it was read */
  GcNotes *notes;
  gboolean skipped;               /* another command wrote the outputs meanwhile */
  const GcFileFormat *exported;   /* the format that GIMP is to save the spool in; else NULL */
  GcCodecChoice decoder, encoder; /* that did the work */
  int width, height;              /* the answer, if only the size is asked for */
} GcFileRequest;

/* Reads a "file" message, which must outlive @request, and makes the output's folder. */
gboolean gc_file_request_init(GcFileRequest *request, const GcBatchMessage *message,
                              const char *scratch, GError **error);
void gc_file_request_clear(GcFileRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcFileRequest, gc_file_request_clear)

/* Whether there is nothing to write, and only the size of the first picture is wanted. */
gboolean gc_file_request_asks_size(const GcFileRequest *request);

/* Tells the batch what starts now, and how much there is to read or to write in it. */
void gc_file_request_stage(const char *name, double bytes, double pixels);

/* The name in the scratch folder for the histogram's draft. */
char *gc_file_request_histogram_draft(const GcFileRequest *request);

/* Puts the drafts in place: @image from gc_output_open(), or -1, and the histogram's. An input is
 * replaced only if no note tells of a loss, and nobody has changed it. */
gboolean gc_file_request_deliver(GcFileRequest *request, int image, GError **error);

/* Sends the "result" message. @error may be NULL. */
void gc_file_request_answer(const GcFileRequest *request, const GError *error);

/* Takes in such a message from the server that has done the work. */
gboolean gc_file_request_take_answer(GcFileRequest *request, const GcBatchMessage *answer,
                                     GError **error);

G_END_DECLS
