/* Times kernels alone, on pixels that are already on the card, in the bands that the worker would
 * take. kernels.py drives it:
 *
 *   bench-kernels PIXELS TYPE CHANNELS WIDTH HEIGHT RESULT
 *
 * Each line of input is a command and its argument; a command that ends in "!" is resident. The
 * answer is a line of milliseconds, and the file RESULT then holds a window of the output, or the
 * counts. */
#include "stopwatch.cuh"

#include "cuda/filters/registry.h"
#include "engine/job/plan.h"
#include "engine/parts/counts.h"
#include "engine/render/overview.h"
#include "readers/picture.h"

#include <chrono>
#include <fstream>
#include <iostream>
#include <vector>

static const char *result_path;
static bool resident; /* the bands are those of a picture that the card has decoded */

void require(bool condition, const char *what) {
  if (condition)
    return;
  std::cerr << "bench-kernels: " << what << " failed\n";
  exit(EXIT_FAILURE);
}

void time_it(const Bench &bench, const std::function<void()> &work) {
  cudaEvent_t start, stop;
  float ms = 0;

  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&stop));
  MUST(cudaMemsetAsync(bench.out.data, 0xff, gc_view_bytes(&bench.out), bench.stream));
  work();
  for (int i = 0; i < (ms > 20 ? 1 : 3); i++) {
    /* This empties the cache, and lets the host queue the work before the clock starts. */
    for (int again = 0; again < 16; again++)
      MUST(
          cudaMemsetAsync(bench.scratch + bench.scratch_bytes, i, size_t(256) << 20, bench.stream));
    MUST(cudaEventRecord(start, bench.stream));
    work();
    MUST(cudaEventRecord(stop, bench.stream));
    MUST(cudaEventSynchronize(stop));
    MUST(cudaEventElapsedTime(&ms, start, stop));
    std::cout << ms << ' ';
  }
  MUST(cudaEventDestroy(start));
  MUST(cudaEventDestroy(stop));
}

void save_result(const void *data, size_t bytes) {
  std::vector<char> copy(bytes);

  MUST(cudaMemcpy(copy.data(), data, bytes, cudaMemcpyDefault));
  std::ofstream(result_path).write(copy.data(), std::streamsize(bytes));
}

void save_window(const Bench &bench, int height) {
  save_result(gc_view_row(&bench.out, (height ? height : bench.out.height) / 2),
              64 * bench.out.pitch);
}

/* With @timed, runs the job again and again. Returns its counters, if it has any. */
static GBytes *run_job(const Bench &bench, const GcChain *chain, int end, bool timed) {
  GcJob job = {chain, end, gc_chain_bounds(chain, end), FALSE, 0, 0, FALSE, FALSE, resident};
  GcPlan plan;
  size_t bytes = gc_job_measures(&job) ? gc_job_measures(&job)->n_counters * sizeof(uint64_t) : 0;
  size_t start = gc_align(bytes, GC_ARENA_ALIGN);
  auto *counters = reinterpret_cast<uint64_t *>(bench.scratch);
  GcCudaRun run;

  gc_cuda_run_init(&run, &bench.device, nullptr, nullptr, 0);
  gc_run_clear(&run.run);
  require(gc_plan_job(&job, &run.run, FALSE, bench.scratch_bytes - start, &plan, nullptr),
          "planning");
  gc_cuda_run_init(&run, &bench.device, bench.stream, bench.scratch + start,
                   bench.scratch_bytes - start);
  auto work = [&] {
    if (bytes)
      MUST(cudaMemsetAsync(counters, 0, bytes, bench.stream));
    for (int i = 0; i < gc_plan_count_bands(&plan, job.area); i++) {
      GcBand band = {gc_plan_band(&plan, job.area, i), bench.in, bench.out};

      gc_job_run(&job, &run.run, &band, counters);
    }
    require(!run.run.error, run.run.error ? run.run.error->message : "");
  };
  timed ? time_it(bench, work) : work();
  MUST(cudaDeviceSynchronize());
  gc_cuda_run_drop_textures(&run, nullptr);
  gc_run_clear(&run.run);
  void *copy = g_malloc(bytes);
  MUST(cudaMemcpy(copy, counters, bytes, cudaMemcpyDefault));
  return g_bytes_new_take(copy, bytes);
}

/* The CPU makes an overview, and studies it. */
static GBytes *study_overview(const Bench &bench, GcChain *chain, int index) {
  const size_t row_bytes = bench.in.width * gc_pixel_bytes(&bench.in.format);
  std::vector<char> pixels(row_bytes * bench.in.height);
  GcDispatcher dispatcher = {};
  GcSource source;
  GcPass pass;

  MUST(cudaMemcpy2D(pixels.data(), row_bytes, bench.in.data, bench.in.pitch, row_bytes,
                    bench.in.height, cudaMemcpyDefault));
  gc_memory_source_init(&source, &bench.in.format, bench.in.width, bench.in.height, pixels.data());
  dispatcher.settings.backend = GC_BACKEND_CPU;
  gc_pass_init(&pass);
  pass.source = &source;

  GBytes *counters = gc_overview_study(&dispatcher, chain, index, pass, nullptr);

  gc_dispatcher_clear(&dispatcher);
  require(counters, "the overview");
  return counters;
}

/* What a filter measures first is not timed: the histogram has rows of its own. */
static void run_recipe(Bench bench, const std::string &text) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(GcRecipe) recipe = gc_recipe_parse(text.c_str(), &error);

  require(recipe, error ? error->message : "");
  g_autoptr(GcChain) chain =
      gc_chain_new(recipe, &bench.in.format, bench.in.width, bench.in.height);
  const GcRect size = gc_chain_bounds(chain, chain->n_stages);
  const bool enlarges = size.w > bench.out.width || size.h > bench.out.height;
  if (enlarges) {
    bench.out = gc_view_make(nullptr, &bench.in.format, size, size.w, size.h);
    MUST(cudaMalloc(reinterpret_cast<void **>(&bench.out.data), gc_view_bytes(&bench.out)));
  }
  for (int i = 0; i <= chain->n_stages; i++) {
    if (i < chain->n_stages && !chain->stages[i].n_counters)
      continue;
    g_autoptr(GBytes) counters = i < chain->n_stages && chain->stages[i].overview.n_parts
                                     ? study_overview(bench, chain, i)
                                     : run_job(bench, chain, i, i == chain->n_stages);
    if (i < chain->n_stages)
      gc_chain_conclude(chain, i, counters);
  }
  save_window(bench, size.h);
  if (enlarges)
    MUST(cudaFree(bench.out.data));
}

static void run_histogram(const Bench &bench, int bins) {
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  GcStep *step = gc_step_new(&gc_histogram_filter);
  std::vector<double> counts;

  g_ptr_array_add(recipe, step);
  require(gc_step_set_number(step, 0, bins, nullptr), "bins");
  g_autoptr(GcChain) chain =
      gc_chain_new(recipe, &bench.in.format, bench.in.width, bench.in.height);
  g_autoptr(GBytes) counters = run_job(bench, chain, 0, true);
  g_autoptr(GcHistogram) histogram =
      gc_histogram_new(static_cast<const GcCounts *>(chain->stages[0].state),
                       static_cast<const guint64 *>(g_bytes_get_data(counters, nullptr)));
  for (const GcChannelHistogram &channel : histogram->channels)
    counts.insert(counts.end(), channel.counts, channel.counts + bins);
  save_result(counts.data(), counts.size() * sizeof(double));
}

/* Red, green and blue alone, as equalize and stretch count them, and as CUB does. */
static void run_colour_counts(const Bench &bench) {
  g_autoptr(GcRecipe) recipe = gc_recipe_parse("stretch", nullptr);
  g_autoptr(GcChain) chain =
      gc_chain_new(recipe, &bench.in.format, bench.in.width, bench.in.height);
  g_autoptr(GBytes) counters = run_job(bench, chain, 0, true);
  const auto *counts = static_cast<const GcCounts *>(chain->stages[0].state);
  const auto *red = static_cast<const guint64 *>(g_bytes_get_data(counters, nullptr)) +
                    counts->fine[GC_CHANNEL_RED];
  std::vector<uint32_t> pixels(size_t(3) * counts->levels);

  for (size_t i = 0; i < pixels.size(); i++)
    pixels[i] = uint32_t(red[i] / counts->unit);
  save_result(pixels.data(), pixels.size() * sizeof(uint32_t));
}

static Bench load(char **argv) {
  Bench bench = {};
  GcNoGpu why;
  int channels = std::stoi(argv[3]), width = std::stoi(argv[4]), height = std::stoi(argv[5]);
  GcFormat format = {GcType(std::stoi(argv[2])), channels, channels == 4, false, GC_SRGB, 0, false};

  require(gc_device_open(&bench.device, &why, nullptr), "opening the GPU");
  bench.in = bench.out = gc_view_make(nullptr, &format, {0, 0, width, height}, width, height);
  std::vector<char> pixels(bench.in.pitch * height);
  std::ifstream file(argv[1]);
  for (int y = 0; y < height; y++)
    require(bool(file.read(&pixels[y * bench.in.pitch],
                           std::streamsize(width * gc_pixel_bytes(&format)))),
            "reading");
  bench.scratch_bytes =
      gc_align(size_t(width) * height * 5 * sizeof(GcVec), 1 << 20) + (size_t(512) << 20);
  MUST(cudaStreamCreate(&bench.stream));
  MUST(cudaMalloc(reinterpret_cast<void **>(&bench.in.data), gc_view_bytes(&bench.in)));
  MUST(cudaMalloc(reinterpret_cast<void **>(&bench.out.data), gc_view_bytes(&bench.out)));
  MUST(cudaMalloc(reinterpret_cast<void **>(&bench.scratch),
                  bench.scratch_bytes + (size_t(256) << 20)));
  MUST(cudaMemcpy(bench.in.data, pixels.data(), pixels.size(), cudaMemcpyDefault));
  return bench;
}

int main(int argc, char **argv) {
  if (argc != 7) {
    /* The time that a program without arguments takes to make a context. */
    auto start = std::chrono::steady_clock::now();
    MUST(cudaFree(nullptr));
    std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                     .count()
              << '\n';
    return 0;
  }
  g_autofree char *folder = g_path_get_dirname(argv[0]);
  gc_picture_file_set_reader(g_build_filename(folder, "../..", GC_DIRECT_PROGRAM, nullptr));

  Bench bench = load(argv);
  result_path = argv[6];
  for (std::string command, argument; std::cin >> command && std::getline(std::cin, argument);) {
    resident = command.back() == '!';
    command.resize(command.size() - resident);
    if (command == "recipe")
      run_recipe(bench, argument);
    else if (command == "histogram")
      run_histogram(bench, std::stoi(argument));
    else if (command == "colours")
      run_colour_counts(bench);
    else
      run_peer(bench, command, argument);
    std::cout << std::endl;
  }
  return 0;
}
