/* A picture file, through the whole of the direct route: it is opened, planned, decoded, filtered,
 * written and read back. The bytes also choose the job. */
#include "fuzz.h"

#include "batch/codecs/vips.h"
#include "batch/direct/costs.h"
#include "batch/direct/delivery.h"
#include "batch/picture/bytes.h"
#include "batch/plan/files.h"
#include "batch/server/engine.h"

#include <fitsio.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <zlib.h>

/* The limit that the job is given. libFuzzer's -malloc_limit_mb shows whether it is kept. */
enum { MEMORY_MB = 8 };

static const struct {
  const char *recipe, *format;
  GcOutputOptions output;
} jobs[] = {
    {NULL, NULL, {.strip_gps = TRUE}},
    {NULL, NULL, {.strip = TRUE, .strip_gps = TRUE}},
    {"crop x=1", NULL, {.keep_attachments = TRUE}},
    {"resize scale=0.5", NULL, {.strip_gps = TRUE}},
    {"invert", NULL, {.depth = GC_DEPTH_16}},
    {"stretch", "png", {.depth = GC_DEPTH_8}},
    {NULL, "jpg", {.srgb = TRUE, .codec = GC_CODEC_CPU}},
    {"crop y=1", "tif", {0}},
};

static char *folder;

static void remove_folder(void) {
  gc_scratch_remove(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, char ***argv) {
  g_assert_true(gc_vips_start(**argv, NULL));
  folder = g_dir_make_tmp("fuzz-XXXXXX", NULL);
  return atexit(remove_folder);
}

/* There is no batch to talk to, and no card. */
static gboolean go_on(G_GNUC_UNUSED double fraction, G_GNUC_UNUSED gpointer data) {
  return TRUE;
}

const GcProgress gc_server_progress = {.report = go_on};

void gc_server_engine_start(void) {
}

const char *gc_server_engine_why_no_card(void) {
  return "no card";
}

GcEngine *gc_server_engine(void) {
  static const GcSettings settings = {.backend = GC_BACKEND_CPU};
  static GcEngine *engine;

  if (!engine)
    engine = gc_engine_new(&settings, NULL, 0);
  return engine;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
gboolean __wrap_gc_protocol_send(GSocket *socket, const GcBatchMessage *message);
GSocket *__wrap_gc_protocol_parent(void);
GBytes *__wrap_g_mapped_file_get_bytes(GMappedFile *file);
int __wrap_madvise(void *start, size_t length, int advice);

gboolean __wrap_gc_protocol_send(G_GNUC_UNUSED GSocket *socket,
                                 G_GNUC_UNUSED const GcBatchMessage *message) {
  return TRUE;
}

GSocket *__wrap_gc_protocol_parent(void) {
  return NULL;
}

/* ASan sees a read past the end only on the heap. */
GBytes *__wrap_g_mapped_file_get_bytes(GMappedFile *file) {
  return g_bytes_new(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

int __wrap_madvise(G_GNUC_UNUSED void *start, G_GNUC_UNUSED size_t length,
                   G_GNUC_UNUSED int advice) {
  return 0;
}

/* CFITSIO's decompressors read past damaged data. In a batch that costs the file its server. */
int __real_ffgpv(fitsfile *fits, int type, LONGLONG first, LONGLONG count, void *blank, void *data,
                 int *any, int *status);
int __wrap_ffgpv(fitsfile *fits, int type, LONGLONG first, LONGLONG count, void *blank, void *data,
                 int *any, int *status);
int __wrap_ffgpv(fitsfile *fits, int type, LONGLONG first, LONGLONG count, void *blank, void *data,
                 int *any, int *status) {
  if (fits_is_compressed_image(fits, status))
    return *status = DATA_DECOMPRESSION_ERR;
  return __real_ffgpv(fits, type, first, count, blank, data, any, status);
}

/* x265 does not free the parameters of an encoder. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
  return "leak:libx265";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Or nearly every change to a PNG would end at its chunk's check sum. */
static void mend_png(guint8 *data, size_t size) {
  enum { SIGNATURE = 8, FRAME = 12 };

  if (size < SIGNATURE || memcmp(data, "\x89PNG", 4) != 0)
    return;
  for (size_t at = SIGNATURE; at + FRAME <= size;) {
    const guint64 length = gc_unpack(data + at, 4, TRUE);

    if (length > size - at - FRAME)
      return;
    gc_pack(data + at + 8 + length, 4, TRUE, crc32(0, data + at + 4, (uInt)length + 4));
    at += FRAME + length;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const size_t job = crc32(0, data, (uInt)size) % G_N_ELEMENTS(jobs);
  g_autofree guint8 *bytes = g_memdup2(data, size);
  g_autofree char *input = g_build_filename(folder, "input", NULL);
  g_autofree char *output = g_strdup_printf("%s/output.%s", folder, jobs[job].format ?: "same");
  g_autoptr(GcRecipe) recipe = jobs[job].recipe ? gc_recipe_parse(jobs[job].recipe, NULL) : NULL;
  g_auto(GcFileRequest) request = {.input = input,
                                   .message = &(GcBatchMessage){0},
                                   .image = output,
                                   .convert = jobs[job].format != NULL,
                                   .output = jobs[job].output,
                                   .memory_mb = MEMORY_MB,
                                   .all_memory_mb = MEMORY_MB,
                                   .scratch = folder,
                                   .notes = gc_notes_new()};
  g_autoptr(GError) error = NULL;

  mend_png(bytes, size);
  g_assert_true(g_file_set_contents_full(input, (const char *)bytes, (gssize)size,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  g_assert_cmpint(stat(input, &request.original), ==, 0);

  g_autoptr(GcDocument) source = gc_document_open(input, NULL, &error);
  g_auto(GcFilePlan) plan = {0};
  const gboolean done = source && gc_file_plan_init(&plan, &request, source, recipe, &error) &&
                        gc_file_plan_check_memory(&plan, MEMORY_MB, &error) &&
                        gc_deliver(&plan, recipe, &error);

  g_assert_true(done != (error && *error->message));
  g_assert_true(done == (g_unlink(output) == 0));
  return 0;
}
