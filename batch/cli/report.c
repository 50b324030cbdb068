#include "batch/cli/report.h"

#include "batch/plan/files.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

GcReport gc_report_start(const GcTaskList *list, gboolean json) {
  return (GcReport){.json = json,
                    .terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                    .total = list->tasks->len,
                    .to_do = gc_task_list_count(list, GC_TASK_PENDING),
                    .started = g_get_monotonic_time()};
}

static void hide_bar(GcReport *report) {
  if (report->bar_shown)
    fputs("\r\033[K", stderr);
  report->bar_shown = FALSE;
}

void gc_report_line(GcReport *report, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *line = g_strdup_vprintf(format, args);
  va_end(args);
  hide_bar(report);
  fprintf(stderr, "%s\n", line);
}

/* A byte that is not UTF-8 becomes a lone surrogate, which Python's os.fsencode() turns back. */
static void append_json_string(GString *out, const char *text) {
  g_string_append_c(out, '"');
  while (*text) {
    gunichar c = g_utf8_get_char_validated(text, -1);

    if (c > 0x10ffff) {
      g_string_append_printf(out, "\\udc%02x", (guchar)*text++);
      continue;
    }
    if (g_unichar_iscntrl(c))
      g_string_append_printf(out, "\\u%04x", c);
    else
      g_string_append_unichar(c == '"' || c == '\\' ? g_string_append_c(out, '\\') : out, c);
    text = g_utf8_next_char(text);
  }
  g_string_append_c(out, '"');
}

static void append_json_field(GString *out, const char *key, const char *text) {
  g_string_append_printf(out, "\"%s\": ", key);
  if (text)
    append_json_string(out, text);
  else
    g_string_append(out, "null");
  g_string_append(out, ", ");
}

static void print_json(const GcTask *task) {
  static const char *const states[] = {[GC_TASK_PENDING] = "planned",
                                       [GC_TASK_DONE] = "done",
                                       [GC_TASK_SKIPPED] = "skipped",
                                       [GC_TASK_FAILED] = "failed"};
  g_autoptr(GString) line = g_string_new("{");
  gboolean failed = task->state == GC_TASK_FAILED;
  char seconds[G_ASCII_DTOSTR_BUF_SIZE];

  append_json_field(line, "input", task->input);
  append_json_field(line, "output", failed ? NULL : task->outputs[GC_OUTPUT_IMAGE].path);
  g_string_append(line, "\"outputs\": [");
  for (int i = GC_OUTPUT_IMAGE; i < GC_OUTPUT_HISTOGRAM && !failed; i++)
    if (task->outputs[i].path)
      append_json_string(g_string_append(line, i ? ", " : ""), task->outputs[i].path);
  g_string_append(line, "], ");
  append_json_field(line, "histogram", failed ? NULL : task->outputs[GC_OUTPUT_HISTOGRAM].path);
  append_json_field(line, "status", states[task->state]);
  append_json_field(line, "error", task->error);
  append_json_field(line, "via", task->via == GC_VIA_AUTO ? NULL : gc_via_names[task->via]);
  append_json_field(line, "decoder", task->decoder ? gc_codec_names[task->decoder] : NULL);
  append_json_field(line, "encoder", task->encoder ? gc_codec_names[task->encoder] : NULL);
  g_string_append(line, "\"notes\": [");
  for (char **note = task->notes; note && *note; note++)
    append_json_string(g_string_append(line, note == task->notes ? "" : ", "), *note);
  printf("%s], \"seconds\": %s}\n", line->str,
         g_ascii_formatd(seconds, sizeof seconds, "%.3f", task->seconds));
  fflush(stdout);
}

static void print_plan(const GcTask *task) {
  g_autofree char *input = gc_printable(task->input);

  for (const GcOutput *output = task->outputs; output < task->outputs + GC_N_OUTPUTS; output++) {
    g_autofree char *path = output->path ? gc_printable(output->path) : NULL;

    if (path)
      printf("%s -> %s\n", input, path);
  }
}

void gc_report_task(GcReport *report, const GcTask *task) {
  g_autofree char *name = gc_printable(task->input);

  if (++report->finished > report->total - report->to_do)
    report->worked++;
  if (task->error)
    gc_report_line(report, "%s: %s: %s", g_get_prgname(), name, task->error);
  for (char **note = task->notes; note && *note; note++)
    gc_report_line(report, _("%s: %s: note: %s"), g_get_prgname(), name, *note);
  if (report->json) {
    hide_bar(report);
    print_json(task);
  } else if (task->state == GC_TASK_PENDING) {
    print_plan(task);
  }
}

static char *time_left(const GcReport *report, gint64 now) {
  if (report->worked == 0)
    return g_strdup("");

  gint64 seconds =
      (now - report->started) / report->worked * (report->to_do - report->worked) / G_USEC_PER_SEC;
  g_autofree char *clock =
      seconds < 3600 ? g_strdup_printf("%d:%02d", (int)(seconds / 60), (int)(seconds % 60))
                     : g_strdup_printf("%d:%02d:%02d", (int)(seconds / 3600),
                                       (int)(seconds / 60 % 60), (int)(seconds % 60));

  return g_strdup_printf(_("%s left"), clock);
}

void gc_report_progress(GcReport *report) {
  enum { REDRAW_MICROSECONDS = 100000, WIDEST_BAR = 40, TEXT_COLUMNS = 40 };
  gint64 now = g_get_monotonic_time();
  struct winsize window = {0};

  if (!report->terminal || (report->bar_shown && now - report->drawn < REDRAW_MICROSECONDS))
    return;
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);

  guint width = (guint)CLAMP((window.ws_col ? window.ws_col : 80) - TEXT_COLUMNS, 1, WIDEST_BAR);
  g_autofree char *bar = g_strnfill((gsize)width * report->finished / report->total, '#');
  g_autofree char *left = time_left(report, now);

  fprintf(stderr, "\r[%-*s] %u/%u  %s\033[K", (int)width, bar, report->finished, report->total,
          left);
  report->bar_shown = TRUE;
  report->drawn = now;
}

void gc_report_end(GcReport *report, const GcTaskList *list) {
  guint failed = gc_task_list_count(list, GC_TASK_FAILED);
  guint pending = gc_task_list_count(list, GC_TASK_PENDING);

  if (report->terminal || failed || pending)
    gc_report_line(report,
                   pending ? _("%s: %u done, %u skipped, %u failed, %u not reached")
                           : _("%s: %u done, %u skipped, %u failed"),
                   g_get_prgname(), gc_task_list_count(list, GC_TASK_DONE),
                   gc_task_list_count(list, GC_TASK_SKIPPED), failed, pending);
}
