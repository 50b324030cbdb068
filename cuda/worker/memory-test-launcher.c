#include "cuda/worker/memory-test-launcher.h"

#include "cuda/worker/memory-test.h"
#include "engine/settings/verdict.h"

#include <signal.h>
#include <sys/wait.h>

/* The test may take this many of a client's time-outs. */
#define LIMIT_TIMEOUTS 6

/* A provisional verdict is stored first: if none can be stored, every worker would test again. */
static void start(GcTestLauncher *self, const GcUnified *unified) {
  const char *argv[] = {"/proc/self/exe", GC_MEMORY_TEST_OPTION, unified->card, NULL};

  if (unified->support != GC_UNIFIED_SUPPORTED ||
      gc_verdict_load(unified->card, NULL) != GC_VERDICT_NONE)
    return;
  if (!gc_verdict_store(unified->card, GC_VERDICT_UNFINISHED, ""))
    return;
  *self = (GcTestLauncher){.started = g_get_monotonic_time()};
  if (!g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &self->child,
                     NULL))
    gc_verdict_store(unified->card, GC_VERDICT_NONE, "");
}

/* Keeps any verdict that the test itself has stored. */
static void store_verdict(const GcCard *card, GcVerdict verdict, const char *detail) {
  if (gc_verdict_load(card->unified.card, NULL) == GC_VERDICT_UNFINISHED)
    gc_verdict_store(card->unified.card, verdict, detail);
}

static void reap(GcTestLauncher *self, const GcCard *card) {
  int status = 0;

  if (waitpid(self->child, &status, WNOHANG) == 0)
    return;
  self->child = 0;
  if (!self->killed)
    store_verdict(card, GC_VERDICT_FAILED,
                  WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "exit");
}

static void kill_child(GcTestLauncher *self, const GcCard *card, GcVerdict verdict) {
  kill(self->child, SIGKILL);
  self->killed = TRUE;
  store_verdict(card, verdict, "");
}

void gc_memory_test_stop(GcTestLauncher *self, GcCard *card) {
  if (self->child)
    reap(self, card);
  if (!self->child || self->killed)
    return;
  kill_child(self, card, GC_VERDICT_NONE);
  g_atomic_int_set(&card->wants_test, TRUE);
}

void gc_memory_test_tick(GcTestLauncher *self, GcCard *card, gint64 idle_since, gint64 delay) {
  gint64 now = g_get_monotonic_time();

  if (self->child)
    reap(self, card);
  if (!self->child) {
    if (now - idle_since > delay &&
        g_atomic_int_compare_and_exchange(&card->wants_test, TRUE, FALSE))
      start(self, &card->unified);
  } else if (idle_since > self->started) {
    gc_memory_test_stop(self, card);
  } else if (!self->killed && now - self->started >
                                  G_TIME_SPAN_MILLISECOND * LIMIT_TIMEOUTS * gc_wire_timeout_ms()) {
    kill_child(self, card, GC_VERDICT_TIMED_OUT);
  }
}
