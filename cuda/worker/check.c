#include "cuda/worker/check.h"

#include "cuda/worker/local.h"
#include "engine/job/verdict.h"

#define MOST_TIMES_SLOWER 1.15
#define TIMED_RUNS 7
/* The timed picture has this many rows for each multiprocessor: 24 MP on the largest cards. */
enum { TIMED_WIDTH = 2000, TIMED_ROWS = 64 };

enum { EXPLICIT, UNIFIED, N_MODES };

typedef struct {
  GcCard card;
  GcLocal *clients[N_MODES];
  GcVerdict verdict; /* GC_VERDICT_PASSED for as long as all is well */
  char *detail;
} Check;

static gboolean conclude(Check *self, GcVerdict verdict, const char *detail) {
  self->verdict = verdict;
  self->detail = g_strdup(detail);
  return FALSE;
}

/* A failure of the explicit mode, such as a full card, says nothing about the unified one. */
static gboolean fail(Check *self, int mode, const GError *error) {
  return conclude(self, mode == UNIFIED ? GC_VERDICT_FAILED : GC_VERDICT_NONE, error->message);
}

/* The default stream has no work, so the card notes the time at once. */
static gboolean mark_time(cudaEvent_t event, GError **error) {
  if (!GC_CUDA(error, cudaEventRecord, event, NULL))
    return FALSE;
  return GC_CUDA(error, cudaStreamSynchronize, NULL);
}

static gboolean run_timed(GcLocal *client, const GcTrial *trial, GcSource *source,
                          GByteArray *result, float *ms, GError **error) {
  cudaEvent_t marks[2] = {NULL, NULL};

  for (int i = 0; i < 2; i++)
    if (!GC_CUDA(error, cudaEventCreateWithFlags, &marks[i], cudaEventDefault))
      return FALSE;
  if (!mark_time(marks[0], error))
    return FALSE;
  if (!gc_local_run(client, trial, source, result, error))
    return FALSE;
  if (!mark_time(marks[1], error))
    return FALSE;
  if (!GC_CUDA(error, cudaEventElapsedTime, ms, marks[0], marks[1]))
    return FALSE;
  for (int i = 0; i < 2; i++)
    if (!GC_CUDA(error, cudaEventDestroy, marks[i]))
      return FALSE;
  return TRUE;
}

/* The modes take turns, and @least_ms gets each one's best time, which other programs' work
 * disturbs least. */
static gboolean compare(Check *self, const GcTrial *trial, int n_runs, float least_ms[N_MODES]) {
  g_autofree GcSource *source = gc_trial_source_new(trial);
  g_autoptr(GByteArray) wanted = g_byte_array_new();
  g_autoptr(GByteArray) got = g_byte_array_new();

  for (int run = 0; run < n_runs; run++) {
    for (int mode = 0; mode < N_MODES; mode++) {
      g_autoptr(GError) error = NULL;
      float ms = 0;

      if (!run_timed(self->clients[mode], trial, source, mode == UNIFIED ? got : wanted, &ms,
                     &error))
        return fail(self, mode, error);
      least_ms[mode] = run == 0 ? ms : MIN(ms, least_ms[mode]);
    }
    if (got->len != wanted->len || memcmp(got->data, wanted->data, got->len) != 0)
      return conclude(self, GC_VERDICT_DIFFERS, trial->recipe ? trial->recipe : "histogram");
  }
  return TRUE;
}

static gboolean compare_speed(Check *self) {
  const GcTrial photograph = {.kind = GC_TRIAL_BANDS,
                              .recipe = "gaussian-blur sigma=0.5",
                              .format = {GC_U8, 3, false, false, GC_SRGB},
                              .width = TIMED_WIDTH,
                              .height = TIMED_ROWS * self->card.device.n_processors};
  float ms[N_MODES] = {0};
  char ratio[G_ASCII_DTOSTR_BUF_SIZE];

  if (!compare(self, &photograph, TIMED_RUNS, ms))
    return FALSE;
  if (ms[UNIFIED] <= MOST_TIMES_SLOWER * ms[EXPLICIT])
    return TRUE;
  g_ascii_formatd(ratio, sizeof ratio, "%.2f", ms[UNIFIED] / ms[EXPLICIT]);
  return conclude(self, GC_VERDICT_SLOWER, ratio);
}

/* The first trial is small, so the timed one also has both modes outgrow their buffers. */
static void compare_all(Check *self) {
  g_autoptr(GArray) trials = gc_trials_list();
  float ms[N_MODES];

  for (guint i = 0; i < trials->len; i++) {
    if (!compare(self, &g_array_index(trials, GcTrial, i), 1, ms))
      return;
    if (i == 0 && !compare_speed(self))
      return;
  }
}

static void release_all(Check *self) {
  g_autoptr(GError) error = NULL;

  for (int mode = 0; mode < N_MODES && !error; mode++)
    gc_local_free(self->clients[mode], &error);
  if (!error)
    gc_pool_free_all(&self->card.pool, &error);
  if (error)
    fail(self, UNIFIED, error);
}

gboolean gc_check_run(const char *card) {
  static Check self = {.verdict = GC_VERDICT_PASSED};
  GcNoGpu why;

  if (!gc_card_open(&self.card, "", &why, NULL) ||
      self.card.unified.support != GC_UNIFIED_SUPPORTED) {
    gc_verdict_store(card, GC_VERDICT_NONE, "");
    return FALSE;
  }
  gc_turn_begin(&self.card.turns);
  self.clients[EXPLICIT] = gc_local_new(&self.card, GC_MEMORY_EXPLICIT);
  self.clients[UNIFIED] = gc_local_new(&self.card, GC_MEMORY_UNIFIED);
  compare_all(&self);
  if (self.verdict == GC_VERDICT_PASSED)
    release_all(&self);
  gc_verdict_store(card, self.verdict, self.detail ? self.detail : "");
  return self.verdict == GC_VERDICT_PASSED;
}
