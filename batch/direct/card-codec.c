#include "batch/direct/card-codec.h"

#include "batch/codecs/jpeg/jpeg.h"
#include "batch/direct/load.h"
#include "batch/direct/source.h"
#include "batch/picture/fit.h"
#include "batch/server/engine.h"

#include <glib/gi18n-lib.h>

/* Below this size, the CPU is done before the card has answered. */
#define MIN_PIXELS 1e6

gboolean gc_card_codec_check(GcCodecChoice choice, GError **error) {
  const char *obstacle = choice == GC_CODEC_GPU ? gc_server_engine_why_no_card() : NULL;

  return !obstacle ||
         gc_fail(error, GC_ERROR_FAILED, _("--codec gpu cannot be used: %s"), obstacle);
}

/* --verbose shows the reason. */
static gboolean leave_to_cpu(const char *why) {
  g_printerr("%s\n", why);
  return FALSE;
}

static gboolean is_wanted(GcCodecChoice choice, const GcPage *page) {
  return choice == GC_CODEC_GPU ||
         (choice == GC_CODEC_AUTO && (double)page->width * page->height >= MIN_PIXELS);
}

/* This waits for the card to start. */
static gboolean has_card(void) {
  const char *obstacle = gc_server_engine_why_no_card();

  return !obstacle || leave_to_cpu(obstacle);
}

static gboolean read_on_cpu(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  GcCardPicture *self = (GcCardPicture *)source;
  GcSource memory;

  if (!self->fallback &&
      !(self->fallback = gc_load_page(self->plan, self->plan->source, 0, 1, error)))
    return FALSE;
  gc_memory_source_init(&memory, &source->format, source->width, source->height,
                        self->fallback->pixels);
  return memory.read(&memory, rect, pixels, pitch, error);
}

static gboolean decode(GcCardPicture *picture, const GcFilePlan *plan, const GcPage *page) {
  const GcRect all = {0, 0, page->width, page->height};
  GcSource source = {.width = all.w,
                     .height = all.h,
                     .selection = all,
                     .generation = gc_generation_new(),
                     .read = read_on_cpu};
  g_autoptr(GError) error = NULL;
  GcJpegInput input;

  if (!gc_jpeg_describe_input(plan->source, gc_page_type(page), &input) ||
      !gc_page_format(page, &source.format))
    return leave_to_cpu(_("the card does not take this kind of JPEG"));
  if (!has_card())
    return FALSE;
  if (!gc_engine_decode(gc_server_engine(), plan->source->fd, &input, &source, &error))
    return leave_to_cpu(error->message);
  *picture = (GcCardPicture){.source = source, .plan = plan};
  return TRUE;
}

GcPage *gc_card_load_page(GcCardPicture *picture, const GcFilePlan *plan) {
  const GcOutputOptions *options = &plan->request->output;

  if (!plan->source->codec->on_card || plan->copies)
    return NULL;

  g_autoptr(GcPage) page = gc_describe_page(plan, 0);

  if (!gc_page_is_plain_bytes(page) || !is_wanted(options->codec, page))
    return NULL;
  page->levels = G_MAXUINT8;
  gc_page_set_depth(page, options->depth);
  return decode(picture, plan, page) ? g_steal_pointer(&page) : NULL;
}

void gc_card_picture_clear(GcCardPicture *picture) {
  g_clear_pointer(&picture->fallback, gc_page_free);
}

gboolean gc_card_may_encode(const GcWriter *writer, const GcPage *page) {
  return writer->codec->on_card && !writer->output.progressive && gc_page_is_plain_bytes(page) &&
         is_wanted(writer->output.codec, page) && has_card();
}

static gboolean note_loss(GcSource *source, G_GNUC_UNUSED GcRect rect, G_GNUC_UNUSED void *pixels,
                          G_GNUC_UNUSED size_t pitch, GError **error) {
  ((GcKeptPages *)source)->is_lost = TRUE;
  return gc_fail(error, GC_ERROR_DECLINED, "%s", _("the card has no room for the whole picture"));
}

gboolean gc_card_keep(GcKeptPages *kept, GcSource *source, const GcRecipe *recipe) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcRenderer) renderer = gc_renderer_new(gc_server_engine(), recipe, source, &error);

  kept->source.read = note_loss;
  return (renderer && gc_renderer_keep(renderer, &kept->source, &gc_server_progress, &error)) ||
         leave_to_cpu(error->message);
}

gboolean gc_card_encode(GcWriter *writer, GcSource *source, const GcRecipe *recipe) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcRenderer) renderer = gc_renderer_new(gc_server_engine(), recipe, source, &error);
  GcJpegOutput output;

  if (!renderer)
    return leave_to_cpu(error->message);

  const GcRect all = gc_renderer_bounds(renderer);

  if (!gc_jpeg_describe_output(writer, all.w, all.h, source->format.channels, &output))
    return leave_to_cpu(_("the card does not take this kind of JPEG"));
  writer->encoded = gc_renderer_encode(renderer, &output, &gc_server_progress, &error);
  return writer->encoded || leave_to_cpu(error->message);
}
