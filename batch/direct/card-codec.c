#include "batch/direct/card-codec.h"

#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/vips.h"
#include "batch/server/engine.h"

#include <glib/gi18n-lib.h>

/* Below this size, the CPU is done before the card has answered. */
#define MIN_PIXELS 1e6
/* Allows for the two decoders' rounding, but not for a wrong picture. */
#define MAX_MEAN_DIFFERENCE 0.5

static GcJpegSupport support;
static GError *support_error; /* why the card has no JPEG codec */

static GcJpegSupport find_support(void) {
  if (!support && !support_error) {
    gc_server_engine_start();
    support = gc_engine_jpeg_support(gc_server_engine(), &support_error);
  }
  return support;
}

gboolean gc_card_codec_check(GcCodecChoice choice, GError **error) {
  /* After a worker's failure, the next worker is asked. */
  if (g_error_matches(support_error, GC_ERROR, GC_ERROR_GPU))
    g_clear_error(&support_error);
  if (choice == GC_CODEC_GPU && !find_support())
    return gc_fail(error, GC_ERROR_FAILED, _("--codec gpu cannot be used: %s"),
                   support_error->message);
  return TRUE;
}

/* --verbose shows the reason. */
static gboolean leave_to_cpu(const char *why) {
  g_printerr("%s\n", why);
  return FALSE;
}

static gboolean is_wanted(GcCodecChoice choice, const GcPage *page) {
  if (choice == GC_CODEC_CPU ||
      (choice == GC_CODEC_AUTO && (double)page->width * page->height < MIN_PIXELS))
    return FALSE;
  return find_support() ? TRUE : leave_to_cpu(support_error->message);
}

static gboolean read_on_cpu(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  GcCardPicture *self = (GcCardPicture *)source;
  GcSource memory;

  if (!self->fallback && !(self->fallback = gc_document_decode_upright(self->document, 0, error)))
    return FALSE;
  gc_memory_source_init(&memory, &source->format, source->width, source->height,
                        self->fallback->pixels);
  return memory.read(&memory, rect, pixels, pitch, error);
}

static gboolean matches_libjpeg(GBytes *sample, const GcPage *top) {
  gsize size = 0;
  const guint8 *levels = g_bytes_get_data(sample, &size);
  gint64 sum = 0;

  if (size != gc_page_row_bytes(top) * (size_t)top->height)
    return FALSE;
  for (gsize i = 0; i < size; i++)
    sum += abs(levels[i] - top->pixels[i]);
  return (double)sum <= MAX_MEAN_DIFFERENCE * (double)size;
}

gboolean gc_card_decode(GcCardPicture *picture, GcDocument *document, GcCodecChoice choice) {
  const GcPage *page = gc_document_page(document, 0);
  g_autoptr(GError) error = NULL;
  GcJpegInput input;

  if (!document->codec->on_card || !is_wanted(choice, page))
    return FALSE;

  g_autoptr(GcPage) top = gc_page_copy(page);

  top->height = MIN(top->height, GC_JPEG_SAMPLE_ROWS);
  if (!gc_page_allocate(top, NULL) || !gc_jpeg_describe_input(document, &input, top))
    return leave_to_cpu(_("nvJPEG does not take this kind of JPEG"));

  const GcRect all = gc_jpeg_input_bounds(&input);
  GcSource source = {.format = {GC_U8, input.shape.channels, .linear = page->linear},
                     .width = all.w,
                     .height = all.h,
                     .selection = all,
                     .generation = gc_generation_new(),
                     .read = read_on_cpu};
  g_autoptr(GBytes) sample =
      gc_engine_decode(gc_server_engine(), document->fd, &input, &source, &error);

  if (!sample || !matches_libjpeg(sample, top))
    return leave_to_cpu(error ? error->message : _("the card's pixels differ from libjpeg's"));
  *picture = (GcCardPicture){.source = source, .document = document};
  return TRUE;
}

void gc_card_picture_clear(GcCardPicture *picture) {
  g_clear_pointer(&picture->fallback, gc_page_free);
}

gboolean gc_card_may_encode(const GcWriter *writer, const GcPage *page) {
  return writer->codec->on_card && gc_page_is_plain_bytes(page) &&
         is_wanted(writer->output.codec, page);
}

static GBytes *render(GcRenderer *renderer, const GcSource *source, const GcJpegOutput *output,
                      const GcProgress *progress, GError **error) {
  const GcRect all = gc_renderer_bounds(renderer);
  const GcJpegShape shape = {all.w, all.h, source->format.channels, output->h_subsampling,
                             output->v_subsampling};

  if (!output->model || !gc_jpeg_shape_is_valid(&shape))
    return NULL;
  return gc_renderer_encode(renderer, output, progress, error);
}

gboolean gc_card_encode(GcWriter *writer, const GcPage *page, GcSource *source,
                        const GcRecipe *recipe, const GcProgress *progress) {
  const GcJpegOutput output = gc_jpeg_describe_output(writer, page);
  g_autoptr(GBytes) model = output.model;
  g_autoptr(GError) error = NULL;
  g_autoptr(GcRenderer) renderer = gc_renderer_new(gc_server_engine(), recipe, source, &error);
  g_autoptr(GBytes) file = renderer ? render(renderer, source, &output, progress, &error) : NULL;

  if (!file || !gc_jpeg_is_encoded_like(file, model))
    return leave_to_cpu(error ? error->message : _("nvJPEG does not take this kind of JPEG"));
  writer->encoded = g_steal_pointer(&file);
  return TRUE;
}
