#include "cuda/worker/memory-test.h"

#include "cuda/runtime/marks.h"
#include "cuda/worker/local.h"
#include "engine/settings/verdict.h"

/* A lower limit lets noise fail the unified mode; a higher one accepts a real slowdown. */
#define MOST_TIMES_SLOWER 1.15

enum { EXPLICIT, UNIFIED, N_MODES };

typedef enum {
  TIME_TRIP,       /* from the first pixel read to the last one written */
  TIME_FIRST_TRIP, /* the same with no buffer allocated yet, as in a new worker */
  TIME_KERNELS,    /* the kernels alone, which a trip's copies would hide */
} Timing;

/* A trial's picture has @rows for each multiprocessor. 2000 by 64 makes 17 MP on an H100. */
static const struct {
  Timing timing;
  const char *recipe;
  int width, rows, n_runs;
} timed_trials[] = {
    {TIME_TRIP, "gaussian-blur sigma=0.5", 2000, 64, 7},
    {TIME_FIRST_TRIP, "gaussian-blur sigma=0.5", 2000, 64, 3},
    /* This reads each pixel many times, from the slot and from scratch memory. */
    {TIME_KERNELS, "surface-blur radius=5 gaussian-blur sigma=8", 1000, 16, 3},
};

typedef struct {
  GcCard card;
  GcLocal *clients[N_MODES];
  GcVerdict verdict; /* GC_VERDICT_PASSED for as long as all is well */
  char *detail;
} Test;

static gboolean set_verdict(Test *self, GcVerdict verdict, const char *detail) {
  self->verdict = verdict;
  self->detail = g_strdup(detail);
  return FALSE;
}

/* A failure of the explicit mode, such as a full card, says nothing about the unified one. */
static gboolean fail(Test *self, int mode, const GError *error) {
  return set_verdict(self, mode == UNIFIED ? GC_VERDICT_FAILED : GC_VERDICT_NONE, error->message);
}

/* The default stream has no work, so the card notes the time at once. */
static gboolean mark_now(GArray *marks, GError **error) {
  if (!gc_marks_add(marks, NULL, error))
    return FALSE;
  return GC_CUDA(error, cudaStreamSynchronize, NULL);
}

static void open_clients(Test *self) {
  self->clients[EXPLICIT] = gc_local_new(&self->card, GC_MEMORY_EXPLICIT);
  self->clients[UNIFIED] = gc_local_new(&self->card, GC_MEMORY_UNIFIED);
}

/* Frees all their buffers too. */
static gboolean close_clients(Test *self, GError **error) {
  for (int mode = 0; mode < N_MODES; mode++)
    if (!gc_local_free(self->clients[mode], error))
      return FALSE;
  return gc_pool_free_all(&self->card.pool, error);
}

static gboolean run_timed(Test *self, int mode, const GcTrial *trial, GcSource *source,
                          Timing timing, GByteArray *result, float *ms, GError **error) {
  g_autoptr(GArray) marks = gc_marks_new();

  if (timing == TIME_FIRST_TRIP) {
    if (!close_clients(self, error))
      return FALSE;
    open_clients(self);
  }
  if (timing != TIME_KERNELS && !mark_now(marks, error))
    return FALSE;
  gc_local_mark_kernels(self->clients[mode], timing == TIME_KERNELS ? marks : NULL);
  gboolean done = gc_local_run(self->clients[mode], trial, source, result, error);
  gc_local_mark_kernels(self->clients[mode], NULL);
  if (!done || (timing != TIME_KERNELS && !mark_now(marks, error)))
    return FALSE;
  return gc_marks_take_time(marks, ms, error);
}

/* The modes take turns, and @least_ms gets each one's best time, which other programs' work
 * disturbs least. */
static gboolean compare(Test *self, const GcTrial *trial, Timing timing, int n_runs,
                        float least_ms[N_MODES]) {
  g_autofree GcSource *source = gc_trial_source_new(trial);
  g_autoptr(GByteArray) wanted = g_byte_array_new();
  g_autoptr(GByteArray) got = g_byte_array_new();

  for (int run = 0; run < n_runs; run++) {
    for (int mode = 0; mode < N_MODES; mode++) {
      g_autoptr(GError) error = NULL;
      float ms = 0;

      if (!run_timed(self, mode, trial, source, timing, mode == UNIFIED ? got : wanted, &ms,
                     &error))
        return fail(self, mode, error);
      least_ms[mode] = run == 0 ? ms : MIN(ms, least_ms[mode]);
    }
    if (got->len != wanted->len || memcmp(got->data, wanted->data, got->len) != 0)
      return set_verdict(self, GC_VERDICT_DIFFERS, trial->recipe ? trial->recipe : "histogram");
  }
  return TRUE;
}

static gboolean compare_speeds(Test *self) {
  for (size_t i = 0; i < G_N_ELEMENTS(timed_trials); i++) {
    const GcTrial photograph = {.kind = GC_TRIAL_BANDS,
                                .recipe = timed_trials[i].recipe,
                                .format = {GC_U8, 3, false, false, GC_SRGB},
                                .width = timed_trials[i].width,
                                .height = timed_trials[i].rows * self->card.device.n_processors};
    float ms[N_MODES] = {0};
    char ratio[G_ASCII_DTOSTR_BUF_SIZE];

    if (!compare(self, &photograph, timed_trials[i].timing, timed_trials[i].n_runs, ms))
      return FALSE;
    if (ms[UNIFIED] > MOST_TIMES_SLOWER * ms[EXPLICIT])
      return set_verdict(self, GC_VERDICT_SLOWER,
                         g_ascii_formatd(ratio, sizeof ratio, "%.2f", ms[UNIFIED] / ms[EXPLICIT]));
  }
  return TRUE;
}

/* The first trial is small, so the timed ones also have both modes outgrow their buffers. */
static void compare_all(Test *self) {
  g_autoptr(GArray) trials = gc_trials_list();
  float ms[N_MODES];

  for (guint i = 0; i < trials->len; i++) {
    if (!compare(self, &g_array_index(trials, GcTrial, i), TIME_TRIP, 1, ms))
      return;
    if (i == 0 && !compare_speeds(self))
      return;
  }
}

gboolean gc_memory_test_run(const char *card) {
  static Test self = {.verdict = GC_VERDICT_PASSED};
  g_autoptr(GError) error = NULL;
  GcNoGpu why;

  if (!gc_card_open(&self.card, "", &why, NULL) ||
      self.card.unified.support != GC_UNIFIED_SUPPORTED) {
    gc_verdict_store(card, GC_VERDICT_NONE, "");
    return FALSE;
  }
  gc_turn_begin(&self.card.turns);
  open_clients(&self);
  compare_all(&self);
  if (self.verdict == GC_VERDICT_PASSED && !close_clients(&self, &error))
    fail(&self, UNIFIED, error);
  gc_verdict_store(card, self.verdict, self.detail ? self.detail : "");
  return self.verdict == GC_VERDICT_PASSED;
}
