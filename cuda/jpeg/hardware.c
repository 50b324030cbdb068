#include "cuda/jpeg/hardware.h"

/* An H100 decodes four files in the time of one, and holds up other streams meanwhile. So a group
 * waits for a file for each engine. A longer wait fills more groups, and delays a lone file. */
enum { ENGINES = 4, GATHERING_MS = 20 };

typedef struct {
  GcCoder coder;
  nvjpegJpegState_t state;
} GroupDecoder;

typedef struct {
  gboolean started, done;
  int n_files, n_left; /* n_left counts the threads that have yet to read the outcome */
  const unsigned char *files[GC_JPEG_MOST_DECODERS];
  size_t lengths[GC_JPEG_MOST_DECODERS];
  nvjpegImage_t images[GC_JPEG_MOST_DECODERS];
  GError *error;
} Group;

static GMutex lock;
static GCond changed;
static Group *gathering;
static int n_running;

static gboolean open_decoder(GcCoder *coder, GError **error) {
  return GC_NVJPEG(error, JpegStateCreate, gc_nvjpeg.handle, &((GroupDecoder *)coder)->state);
}

static void close_decoder(GcCoder *coder) {
  g_clear_pointer(&((GroupDecoder *)coder)->state, gc_nvjpeg.JpegStateDestroy);
}

/* One group is copied to the card while the engines work on another. */
GcCoders gc_jpeg_group_decoders = {
    .most = 2, .coder_bytes = sizeof(GroupDecoder), .open = open_decoder, .close = close_decoder};

static void decode(GcCoder *coder, gpointer data) {
  nvjpegJpegState_t state = ((GroupDecoder *)coder)->state;
  GcRun *run = &coder->run.run;
  Group *group = data;

  GC_RUN_NVJPEG(run, DecodeBatchedInitialize, gc_nvjpeg.handle, state, group->n_files, 1,
                NVJPEG_OUTPUT_YUV);
  GC_RUN_NVJPEG(run, DecodeBatched, gc_nvjpeg.handle, state, group->files, group->lengths,
                group->images, coder->run.stream);
}

/* The caller holds the lock, which is released during the decoding. */
static void run_group(const GcDevice *device, Group *group) {
  gathering = NULL;
  group->started = TRUE;
  group->n_left = group->n_files;
  n_running++;
  g_mutex_unlock(&lock);
  gc_coders_run(&gc_jpeg_group_decoders, device, decode, group, &group->error);
  g_mutex_lock(&lock);
  n_running--;
  group->done = TRUE;
  g_cond_broadcast(&changed);
}

gboolean gc_jpeg_decode_in_hardware(const GcDevice *device, const GcJpegFile *file,
                                    nvjpegImage_t image, GError **error) {
  g_mutex_lock(&lock);
  gint64 deadline = g_get_monotonic_time() + GATHERING_MS * G_TIME_SPAN_MILLISECOND;
  Group *group = gathering = gathering ? gathering : g_new0(Group, 1);

  group->files[group->n_files] = file->data;
  group->lengths[group->n_files] = file->length;
  group->images[group->n_files++] = image;
  while (!group->done)
    if (group->started || n_running >= gc_jpeg_group_decoders.most)
      g_cond_wait(&changed, &lock);
    else if (group->n_files < ENGINES && g_get_monotonic_time() < deadline)
      g_cond_wait_until(&changed, &lock, deadline);
    else
      run_group(device, group);

  gboolean decoded = !group->error;
  if (!decoded)
    g_propagate_error(error, g_error_copy(group->error));
  if (--group->n_left == 0) {
    g_clear_error(&group->error);
    g_free(group);
  }
  g_mutex_unlock(&lock);
  return decoded;
}
