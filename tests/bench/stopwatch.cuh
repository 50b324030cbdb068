/* What the kernel benchmark's two halves share: a picture on the card, and timing by CUDA events.
 */
#pragma once

#include "cuda/runtime/cuda-run.h"

#include <functional>
#include <string>

struct Bench {
  GcDevice device;
  cudaStream_t stream;
  GcView in, out; /* RGB */
  char *scratch;
  size_t scratch_bytes;
};

/* A benchmark has nothing to recover. */
void require(bool condition, const char *what);
#define MUST(call) require((call) == 0, #call)

/* Prints the milliseconds of each of several runs of @work, after one to warm up. */
void time_it(const Bench &bench, const std::function<void()> &work);

/* Saves bytes of the card's for the caller to check. */
void save_result(const void *data, size_t bytes);
void save_window(const Bench &bench, int height = 0);

/* Prints no times if this build has no such peer. */
void run_peer(const Bench &bench, const std::string &name, const std::string &argument);
