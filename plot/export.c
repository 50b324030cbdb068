#include "plot/export.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "plot/figure.h"

#include <cairo-svg.h>
#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

typedef enum { FORMAT_CSV, FORMAT_JSON, FORMAT_PNG, FORMAT_SVG, N_FORMATS } Format;

const char *const gc_histogram_extensions[] = {"csv", "json", "png", "svg", NULL};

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
  const GcChannelHistogram *colors = &histogram->channels[GC_CHANNEL_VALUE];

  g_string_append(out, "bin,low,high");
  for (int c = 0; c < GC_N_CHANNELS; c++)
    g_string_append_printf(out, ",%s", gc_channel_names[c]);
  for (int bin = 0; bin < histogram->bins; bin++) {
    append_after(out, "\n", bin);
    append_after(out, ",", gc_histogram_value_at(colors, (double)bin / histogram->bins));
    append_after(out, ",", gc_histogram_value_at(colors, (bin + 1.0) / histogram->bins));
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
    if (channel->low != 0 || channel->high != 1) {
      append_after(out, "      \"low\": ", channel->low);
      append_after(out, ",\n      \"high\": ", channel->high);
      g_string_append(out, ",\n");
    }
    g_string_append(out, "      \"counts\": [");
    for (int bin = 0; bin < histogram->bins; bin++)
      append_after(out, bin ? ", " : "", channel->counts[bin]);
    g_string_append(out, "]\n    }");
  }
  g_string_append(out, "\n  }\n}\n");
}

static cairo_status_t append_bytes(void *out, const unsigned char *bytes, unsigned int length) {
  g_string_append_len(out, (const char *)bytes, length);
  return CAIRO_STATUS_SUCCESS;
}

static gboolean write_figure(GString *out, Format format, const GcHistogram *histogram,
                             const GcPlot *plot, GError **error) {
  const GcPlot grey = {.channel = GC_CHANNEL_VALUE};
  int width, height;

  if (!plot && histogram->grey)
    plot = &grey;
  gc_figure_size(plot, &width, &height);

  cairo_surface_t *surface =
      format == FORMAT_PNG ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height)
                           : cairo_svg_surface_create_for_stream(append_bytes, out, width, height);
  cairo_t *cr = cairo_create(surface);

  gc_figure_draw(cr, histogram, plot);

  cairo_status_t status = cairo_status(cr);

  cairo_destroy(cr);
  if (status == CAIRO_STATUS_SUCCESS && format == FORMAT_PNG)
    status = cairo_surface_write_to_png_stream(surface, append_bytes, out);
  cairo_surface_finish(surface);
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_status(surface);
  cairo_surface_destroy(surface);
  if (status != CAIRO_STATUS_SUCCESS)
    return gc_fail(error, GC_ERROR_FAILED, _("Could not draw the histogram: %s"),
                   cairo_status_to_string(status));
  return TRUE;
}

static Format find_format(const char *path, GError **error) {
  const char *dot = path ? strrchr(path, '.') : NULL;

  for (Format format = 0; dot && format < N_FORMATS; format++)
    if (g_ascii_strcasecmp(dot + 1, gc_histogram_extensions[format]) == 0)
      return format;

  g_autofree char *name = g_filename_display_name(path ? path : "");

  gc_fail(error, GC_ERROR_INPUT, _("The filename \"%s\" must end in .csv, .json, .png or .svg"),
          name);
  return N_FORMATS;
}

gboolean gc_histogram_export_check(const char *path, GError **error) {
  return find_format(path, error) != N_FORMATS;
}

/* Renames a complete temporary file over @path, so a failure leaves the old file as it was. */
static gboolean save(const GString *bytes, const char *path, GError **error) {
  /* A rename would ignore a file's write protection. */
  g_autofree char *target = realpath(path, NULL);
  g_autofree char *parent = g_path_get_dirname(target ? target : path);
  g_autofree char *folder = g_strconcat(parent, "/.", NULL);
  g_autofree char *name = g_filename_display_name(path);
  g_autoptr(GError) cause = NULL;
  const char *reason = NULL;

  if (target && !g_file_test(target, G_FILE_TEST_IS_REGULAR))
    reason = _("Not a regular file");
  else if (access(folder, W_OK) != 0 || (target && access(target, W_OK) != 0))
    reason = g_strerror(errno);
  else if (!gc_file_replace(path, bytes->str, (gssize)bytes->len, &cause))
    reason = cause->message;
  return !reason || gc_fail(error, GC_ERROR_FAILED, _("Could not write \"%s\": %s"), name, reason);
}

gboolean gc_histogram_export(const GcHistogram *histogram, const GcPlot *plot, const char *path,
                             GError **error) {
  Format format = find_format(path, error);
  g_autoptr(GString) out = g_string_new(NULL);

  if (format == FORMAT_CSV)
    write_csv(out, histogram);
  else if (format == FORMAT_JSON)
    write_json(out, histogram);
  else if (format == N_FORMATS || !write_figure(out, format, histogram, plot, error))
    return FALSE;
  return save(out, path, error);
}
