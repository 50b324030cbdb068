/* The card's JPEG decoder, on the stand-in's threads, against libjpeg. Whatever the kernels accept,
 * libjpeg must decode without a warning, and to the same pixels. */
#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/vips.h"
#include "cuda/jpeg/codec.h"
#include "tests/standin/standin.h"

#include <memory>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

static constexpr double MOST_PIXELS = 1 << 16;
static std::vector<std::unique_ptr<char[]>> scratch;

/* Of the stand-in only its threads are linked. Work runs at once, in memory that ASan watches. */
namespace standin {

long setting(const char *, long fallback) {
  return fallback;
}

void log(const std::string &) {
}

void violation(const std::string &what) {
  g_error("%s", what.c_str());
}

cudaError_t enter(const char *) {
  return cudaSuccess;
}

void count_kernels_in_flight(std::thread::id, int) {
}

bool last_copy_was_managed() {
  return false;
}

void pass_time(double) {
}

void enqueue(cudaStream_t,
             std::function<void()> work) { // NOLINT(performance-unnecessary-value-param)
  work();
}

} // namespace standin

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t) {
  memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *pointer, int value, size_t bytes, cudaStream_t) {
  memset(pointer, value, bytes);
  return cudaSuccess;
}

gboolean gc_cuda_check(cudaError_t result, const char *, GError **) {
  return result == cudaSuccess;
}

/* Each array lies by itself, so that a step past its end is seen. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" void *__wrap_gc_run_scratch(GcRun *, size_t bytes) {
  return scratch.emplace_back(new char[bytes]).get();
}

static bool decode_on_card(const GcDocument *document, const GcJpegInput &input, GcView &layer) {
  static const GcDevice device = {};
  const GcRect all = gc_jpeg_input_bounds(&input);
  GcFormat format = {};
  GcCudaRun run = {};

  run.device = &device;
  format.channels = input.shape.channels;
  layer = gc_view_make(nullptr, &format, all, all.w, all.h);
  layer.data = static_cast<char *>(gc_run_scratch(&run.run, layer.pitch * all.h));

  const GcJpegDecoding *report = gc_jpeg_decode(&run.run, &input, document->data + input.scan_start,
                                                GC_JPEG_USUAL_EFFORT, &layer);

  return !report->bad_markers && !report->unsettled && !report->bad_codes;
}

extern "C" int LLVMFuzzerInitialize(int *, char ***argv) {
  return !gc_vips_start(**argv, nullptr);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const int fd = memfd_create("input", 0);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
  GcJpegInput input;
  GcView layer;

  g_assert_true(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == ssize_t(size));
  scratch.clear();

  g_autoptr(GcDocument) document = gc_document_open_as(path, &gc_jpeg_codec, nullptr, nullptr);

  if (!document || !gc_jpeg_describe_input(document, GC_U8, &input) ||
      double(input.shape.width) * input.shape.height > MOST_PIXELS ||
      !decode_on_card(document, input, layer))
    return 0;

  g_autoptr(GError) error = nullptr;
  g_autoptr(GcPage) page = gc_document_decode_upright(document, 0, &error);

  g_assert_no_error(error);
  g_assert_null(document->warning);
  for (int y = 0; y < page->height; y++)
    g_assert_true(memcmp(gc_view_row(&layer, y), gc_page_row(page, y), gc_page_row_bytes(page)) ==
                  0);
  return 0;
}
