#include "cuda/worker/memory-test-launcher.h"

#include "cuda/worker/memory-test.h"
#include "engine/settings/verdict.h"

#include <signal.h>
#include <sys/wait.h>

#define DEFAULT_PAUSE_SECONDS 3
/* The check may take this many of a client's time-outs. */
#define LIMIT_TIMEOUTS 6

static gint64 pause_before_check(void) {
  const char *text = g_getenv("GIMP_CUDA_CHECK_SECONDS");
  guint64 seconds = DEFAULT_PAUSE_SECONDS;

  if (text)
    g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &seconds, NULL);
  return (gint64)seconds * G_USEC_PER_SEC;
}

/* A verdict that could not be kept would have every worker check again, so it first stores one. */
static void start(GcChecker *self, const GcUnified *unified) {
  const char *argv[] = {"/proc/self/exe", GC_CHECK_OPTION, unified->card, NULL};

  if (unified->support != GC_UNIFIED_SUPPORTED ||
      gc_verdict_load(unified->card, NULL) != GC_VERDICT_NONE)
    return;
  if (!gc_verdict_store(unified->card, GC_VERDICT_UNFINISHED, ""))
    return;
  *self = (GcChecker){.started = g_get_monotonic_time()};
  if (!g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &self->child,
                     NULL))
    gc_verdict_store(unified->card, GC_VERDICT_NONE, "");
}

/* Unless the check has stored one of its own. */
static void give_verdict(const GcCard *card, GcVerdict verdict, const char *detail) {
  if (gc_verdict_load(card->unified.card, NULL) == GC_VERDICT_UNFINISHED)
    gc_verdict_store(card->unified.card, verdict, detail);
}

static void reap(GcChecker *self, const GcCard *card) {
  int status = 0;

  if (waitpid(self->child, &status, WNOHANG) == 0)
    return;
  self->child = 0;
  if (!self->killed)
    give_verdict(card, GC_VERDICT_FAILED,
                 WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "exit");
}

static void kill_child(GcChecker *self, const GcCard *card, GcVerdict verdict) {
  kill(self->child, SIGKILL);
  self->killed = TRUE;
  give_verdict(card, verdict, "");
}

void gc_checker_stop(GcChecker *self, GcCard *card) {
  if (self->child)
    reap(self, card);
  if (!self->child || self->killed)
    return;
  kill_child(self, card, GC_VERDICT_NONE);
  g_atomic_int_set(&card->wants_check, TRUE);
}

void gc_checker_tick(GcChecker *self, GcCard *card, gint64 idle_since) {
  gint64 now = g_get_monotonic_time();

  if (self->child)
    reap(self, card);
  if (!self->child) {
    if (now - idle_since > pause_before_check() &&
        g_atomic_int_compare_and_exchange(&card->wants_check, TRUE, FALSE))
      start(self, &card->unified);
  } else if (idle_since > self->started) {
    gc_checker_stop(self, card);
  } else if (!self->killed && now - self->started >
                                  G_TIME_SPAN_MILLISECOND * LIMIT_TIMEOUTS * gc_wire_timeout_ms()) {
    kill_child(self, card, GC_VERDICT_TIMED_OUT);
  }
}
