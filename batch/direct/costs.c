#include "batch/direct/costs.h"

#include "batch/direct/source.h"
#include "batch/picture/fit.h"
#include "batch/picture/measured.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* The pixels of a band, before or after the recipe. A band has tiles for many threads, and is small
 * beside a server's own memory. */
#define BAND_PIXELS 2.5e6

/* More than a microscope's whole slide. A larger size is a mistake, which would fill the disk for
 * hours if it were streamed, and is refused at once for its memory if it is not. */
#define MOST_STREAMED_PIXELS 5e10

/* Of libjpeg on one core, for a camera's JPEG, each way. */
#define JPEG_PIXEL_SECONDS 4e-9

static GcForecast forecast(const GcFilePlan *plan, const GcPage *page) {
  return gc_recipe_forecast(plan->recipe, page->geometry.stored[0], page->geometry.stored[1]);
}

/* Whether each row is converted, before the recipe and after it, with no look at the others. */
static gboolean converts_by_rows(const GcFilePlan *plan, const GcPage *page) {
  const GcDepth depth = plan->request->output.depth;
  const GcPage result = gc_page_describe_result(page, depth, gc_file_plan_new_format(plan));
  const GcPage asked = gc_page_describe_result(page, depth, NULL);

  return page->geometry.orientation == GC_UPRIGHT && page->extra_bands == 0 &&
         gc_page_is_source_by_rows(page) && !gc_file_plan_keeps_labels(plan, page) &&
         !gc_page_needs_spread(page, &result) && !gc_page_needs_spread(&asked, &result);
}

/* How many rows of the page go into one of the result. */
static double find_shrink(const GcPage *page) {
  return page->geometry.windows[1].length / page->geometry.result[1];
}

int gc_file_plan_count_streamed_rows(const GcFilePlan *plan, int index) {
  const GcPage *page = plan->pages->pdata[index];
  const int *stored = page->geometry.stored, *result = page->geometry.result;

  if (!page->part_height || plan->copies || plan->keeps_pages || !converts_by_rows(plan, page) ||
      MAX((double)stored[0] * stored[1], (double)result[0] * result[1]) > MOST_STREAMED_PIXELS)
    return 0;

  const GcForecast work = forecast(plan, page);
  const double row_pixels = MAX(stored[0] * find_shrink(page), result[0]);

  /* The margins are filtered for both of their bands, so they are kept to a small share. */
  return work.is_local
             ? gc_div_up((int)MAX(ceil(BAND_PIXELS / row_pixels), 8 * work.margin), GC_TILE) *
                   GC_TILE
             : 0;
}

gboolean gc_file_plan_streams_result(const GcFilePlan *plan) {
  return plan->target && plan->codec->encode_rows && !plan->source->animated &&
         !plan->request->histogram;
}

static double count_peak_bytes(const GcFilePlan *plan, int index) {
  GcPage page = *(const GcPage *)plan->pages->pdata[index];
  const int *stored = page.geometry.stored, *result = page.geometry.result;
  const int band_rows = gc_file_plan_count_streamed_rows(plan, index);
  const double encoder = plan->target && !plan->copies ? plan->target->encoder_bytes : 0;
  double rows_in = stored[1], rows_out = result[1];

  if (band_rows > 0) {
    /* A band's window overlaps the last one's. */
    rows_in = MIN(rows_in, 2.0 * (band_rows * MAX(find_shrink(&page), 1) + 2 * page.part_height));
    rows_out = gc_file_plan_streams_result(plan) ? MIN(rows_out, band_rows) : rows_out;
  }
  if ((int)plan->request->output.depth > page.bits)
    gc_page_set_depth(&page, plan->request->output.depth);
  return gc_page_peak_bytes(&page) * (plan->keeps_pages ? 1.5 : 1) *
             MAX(rows_in * stored[0], rows_out * result[0]) +
         encoder * rows_out * result[0];
}

gboolean gc_file_plan_check_memory(const GcFilePlan *plan, int limit_mb, GError **error) {
  for (int i = 0; i < (int)plan->pages->len; i++) {
    const GcGeometry *geometry = &((const GcPage *)plan->pages->pdata[i])->geometry;
    const double mb = ceil(count_peak_bytes(plan, i) / (1 << 20));

    if (mb > limit_mb)
      return gc_fail(error, GC_ERROR_MEMORY,
                     _("Its %d x %d pixels need %.0f MB of memory, but only %d MB are free"),
                     MAX(geometry->stored[0], geometry->result[0]),
                     MAX(geometry->stored[1], geometry->result[1]), mb, limit_mb);
  }
  return TRUE;
}

double gc_file_plan_estimate_seconds(const GcFilePlan *plan) {
  const GcPage *first = plan->pages->pdata[0];
  const int *stored = first->geometry.stored, *result = first->geometry.result;
  double seconds = forecast(plan, first).cpu_seconds;

  if (plan->request->histogram)
    seconds += JPEG_PIXEL_SECONDS * result[0] * result[1];
  if (plan->source->codec->on_card && !plan->copies)
    seconds += JPEG_PIXEL_SECONDS * stored[0] * stored[1];
  if (plan->target && plan->codec->on_card && !plan->copies)
    seconds += JPEG_PIXEL_SECONDS * result[0] * result[1];
  return seconds * (1 + first->extra_bands) * plan->pages->len;
}
