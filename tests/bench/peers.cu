/* The kernel benchmark's peers: a copy, CUB and, if it was there to link, NPP. */
#include "stopwatch.cuh"

/* CUB 3 prefers overloads that CUDA 12 does not have. */
#define CCCL_IGNORE_DEPRECATED_API

#include <cub/device/device_histogram.cuh>
#include <sstream>
#include <vector>

#ifdef HAVE_NPP
#include <nppi.h>
#endif

template <typename Sample> static void run_cub(const Bench &bench, int bins) {
  auto *counts = reinterpret_cast<unsigned *>(bench.scratch);
  unsigned *tables[] = {counts, counts + bins, counts + 2 * bins};
  int top = 1 << 8 * sizeof(Sample);
  int levels[] = {bins + 1, bins + 1, bins + 1}, low[3] = {}, high[] = {top, top, top};
  size_t taken = 2 << 20, bytes = bench.scratch_bytes - taken;

  time_it(bench, [&] {
    MUST((cub::DeviceHistogram::MultiHistogramEven<3, 3>(
        bench.scratch + taken, bytes, reinterpret_cast<const Sample *>(bench.in.data), tables,
        levels, low, high, bench.in.width, bench.in.height, bench.in.pitch, bench.stream)));
  });
  save_result(counts, 3 * bins * sizeof *counts);
}

#ifdef HAVE_NPP
static NppStreamContext npp_context(const Bench &bench) {
  cudaDeviceProp card;

  MUST(cudaGetDeviceProperties(&card, 0));
  NppStreamContext context = {};
  context.hStream = bench.stream;
  context.nMultiProcessorCount = card.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
  context.nSharedMemPerBlock = card.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = card.major;
  context.nCudaDevAttrComputeCapabilityMinor = card.minor;
  return context;
}

/* The argument is a side or a result's width, and then any weights in reading order. */
static void run_npp(const Bench &bench, const std::string &name, const std::string &argument) {
  std::istringstream numbers(argument);
  std::vector<float> turned;
  int n = 0, pitch = int(bench.in.pitch);

  numbers >> n;
  for (float weight; numbers >> weight;)
    turned.insert(turned.begin(), weight);
  NppStreamContext npp = npp_context(bench);
  NppiSize size = {bench.in.width, bench.in.height}, side = {n, n};
  NppiPoint zero = {0, 0}, anchor = {n / 2, n / 2};
  auto *weights = reinterpret_cast<float *>(bench.scratch), *between = weights + (1 << 20);
  auto *in8 = reinterpret_cast<Npp8u *>(bench.in.data),
       *out8 = reinterpret_cast<Npp8u *>(bench.out.data);
  auto *in16 = reinterpret_cast<Npp16u *>(in8), *out16 = reinterpret_cast<Npp16u *>(out8);
  auto *buffer = reinterpret_cast<Npp8u *>(between);
  const bool deep = bench.in.format.type == GC_U16;
  /* Its median has no border rule, so it leaves the edges out. */
  const size_t inset = size_t(n / 2) * (pitch / (deep ? 2 : 1) + 3);
  const NppiSize inner = {size.width - n + 1, size.height - n + 1};
  const float delta = 0.2f * (deep ? 65535 : 255);
  constexpr NppiBorderType EXTEND = NPP_BORDER_REPLICATE;

  const NppiRect all = {0, 0, size.width, size.height};
  const NppiRect shrunk = {0, 0, n, int(lround(double(n) * size.height / size.width))};
  const NppiSize small = {shrunk.width, shrunk.height};
  const std::vector<Npp8u> mask(turned.begin(), turned.end());

  MUST(cudaMemcpy(weights, turned.data(), turned.size() * sizeof(float), cudaMemcpyDefault));
  MUST(cudaMemcpy(buffer, mask.data(), mask.size(), cudaMemcpyDefault));
  time_it(bench, [&] {
    if (name == "npp-lanczos" || name == "npp-box") {
      int method = name == "npp-box" ? NPPI_INTER_SUPER : NPPI_INTER_LANCZOS;

      MUST(deep ? nppiResize_16u_C3R_Ctx(in16, pitch, size, all, out16, pitch, small, shrunk,
                                         method, npp)
                : nppiResize_8u_C3R_Ctx(in8, pitch, size, all, out8, pitch, small, shrunk, method,
                                        npp));
    } else if (name == "npp-erode")
      MUST(deep ? nppiErodeBorder_16u_C3R_Ctx(in16, pitch, size, zero, out16, pitch, size, buffer,
                                              side, anchor, EXTEND, npp)
                : nppiErodeBorder_8u_C3R_Ctx(in8, pitch, size, zero, out8, pitch, size, buffer,
                                             side, anchor, EXTEND, npp));
    else if (name == "npp-filter")
      MUST(deep ? nppiFilterBorder32f_16u_C3R_Ctx(in16, pitch, size, zero, out16, pitch, size,
                                                  weights, side, anchor, EXTEND, npp)
                : nppiFilterBorder32f_8u_C3R_Ctx(in8, pitch, size, zero, out8, pitch, size, weights,
                                                 side, anchor, EXTEND, npp));
    else if (name == "npp-median")
      MUST(deep ? nppiFilterMedian_16u_C3R_Ctx(in16 + inset, pitch, out16 + inset, pitch, inner,
                                               side, anchor, buffer, npp)
                : nppiFilterMedian_8u_C3R_Ctx(in8 + inset, pitch, out8 + inset, pitch, inner, side,
                                              anchor, buffer, npp));
    else
      MUST(deep ? nppiFilterBilateralGaussBorder_16u_C3R_Ctx(in16, pitch, size, zero, out16, pitch,
                                                             size, n, 1, delta * delta, float(n),
                                                             EXTEND, npp)
                : nppiFilterBilateralGaussBorder_8u_C3R_Ctx(in8, pitch, size, zero, out8, pitch,
                                                            size, n, 1, delta * delta, float(n),
                                                            EXTEND, npp));
  });
  save_window(bench, name == "npp-lanczos" || name == "npp-box" ? small.height : 0);
}
#else
static void run_npp(const Bench &, const std::string &, const std::string &) {
}
#endif

void run_peer(const Bench &bench, const std::string &name, const std::string &argument) {
  if (name == "cub") {
    (bench.in.format.type == GC_U8 ? run_cub<uint8_t> : run_cub<uint16_t>)(bench,
                                                                           std::stoi(argument));
  } else if (name == "copy") {
    time_it(bench, [&] {
      MUST(cudaMemcpyAsync(bench.out.data, bench.in.data, gc_view_bytes(&bench.in),
                           cudaMemcpyDefault, bench.stream));
    });
    save_window(bench);
  } else {
    run_npp(bench, name, argument);
  }
}
