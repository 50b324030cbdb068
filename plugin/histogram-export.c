#include "histogram-export.h"

#include "engine/error.h"
#include "engine/text.h"

#include <glib/gi18n-lib.h>

/* What both tables say about a channel besides its bins. */
static const char *const summary_names[] = {"weight", "mean",  "deviation", "median", "min",
                                            "max",    "below", "above",     "nan"};
enum { N_SUMMARY = G_N_ELEMENTS(summary_names) };

static double summary_value(const GcChannelHistogram *channel, int index) {
  const GcStats *s = &channel->stats;
  const double values[N_SUMMARY] = {s->weight,
                                    s->mean,
                                    s->deviation,
                                    s->median,
                                    s->min,
                                    s->max,
                                    (double)channel->below,
                                    (double)channel->above,
                                    (double)channel->nan};

  return values[index];
}

static void append_after(GString *out, const char *separator, double number) {
  g_string_append(out, separator);
  gc_text_append_number(out, number);
}

/* The summary rows keep the table rectangular for spreadsheets, and start with "#" so that NumPy,
 * R and gnuplot skip them. */
static void write_csv(GString *out, const GcHistogram *histogram) {
  g_string_append(out, "bin,low,high");
  for (int c = 0; c < GC_N_CHANNELS; c++)
    g_string_append_printf(out, ",%s", gc_channel_names[c]);
  for (int bin = 0; bin < histogram->bins; bin++) {
    append_after(out, "\n", bin);
    append_after(out, ",", (double)bin / histogram->bins);
    append_after(out, ",", (bin + 1.0) / histogram->bins);
    for (int c = 0; c < GC_N_CHANNELS; c++)
      append_after(out, ",", histogram->channels[c].counts[bin]);
  }
  for (int i = 0; i < N_SUMMARY; i++) {
    g_string_append_printf(out, "\n#%s,,", summary_names[i]);
    for (int c = 0; c < GC_N_CHANNELS; c++)
      append_after(out, ",", summary_value(&histogram->channels[c], i));
  }
  g_string_append_c(out, '\n');
}

static void write_json(GString *out, const GcHistogram *histogram) {
  g_string_append_printf(out, "{\n  \"version\": 1,\n  \"bins\": %d,\n  \"channels\": {",
                         histogram->bins);
  for (int c = 0; c < GC_N_CHANNELS; c++) {
    const GcChannelHistogram *channel = &histogram->channels[c];

    g_string_append_printf(out, "%s\n    \"%s\": {\n", c ? "," : "", gc_channel_names[c]);
    for (int i = 0; i < N_SUMMARY; i++) {
      g_string_append_printf(out, "      \"%s\": ", summary_names[i]);
      gc_text_append_number(out, summary_value(channel, i));
      g_string_append(out, ",\n");
    }
    g_string_append(out, "      \"counts\": [");
    for (int bin = 0; bin < histogram->bins; bin++)
      append_after(out, bin ? ", " : "", channel->counts[bin]);
    g_string_append(out, "]\n    }");
  }
  g_string_append(out, "\n  }\n}\n");
}

typedef struct {
  const char *extension;
  void (*write)(GString *out, const GcHistogram *histogram);
} Format;

static const Format formats[] = {{".csv", write_csv}, {".json", write_json}};

static const Format *find_format(const char *path, GError **error) {
  const char *extension = path ? strrchr(path, '.') : NULL;

  for (size_t i = 0; extension && i < G_N_ELEMENTS(formats); i++)
    if (g_ascii_strcasecmp(extension, formats[i].extension) == 0)
      return &formats[i];

  g_autofree char *name = g_filename_display_name(path ? path : "");

  gc_fail(error, GC_ERROR_INPUT, _("The filename \"%s\" must end in .csv, .json, .png or .svg"),
          name);
  return NULL;
}

gboolean gc_histogram_export_check(const char *path, GError **error) {
  return find_format(path, error) != NULL;
}

gboolean gc_histogram_export(const GcHistogram *histogram, const char *path, GError **error) {
  const Format *format = find_format(path, error);

  if (!format)
    return FALSE;

  g_autoptr(GString) out = g_string_new(NULL);

  format->write(out, histogram);
  return g_file_set_contents(path, out->str, (gssize)out->len, error);
}
