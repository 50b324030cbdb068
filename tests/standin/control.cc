/* The stand-in's settings, its log, its faults and its card. */
#include "standin.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <unistd.h>

namespace standin {
namespace {

struct State {
  std::map<std::string, std::string> settings;
  std::map<std::string, int> handles;
  std::map<std::string, long> n_calls_of;
  long n_calls = 0;
  bool armed = true, may_leak = false;
  cudaError_t sticky = cudaSuccess;
};

void check_leaks();

void choose_card(std::map<std::string, std::string> &settings) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  const std::string list = visible ? visible : "0";
  const std::string prefix = "card" + list.substr(0, list.find(',')) + "-";

  if (visible && settings.count("devices") && settings["devices"] != "0")
    settings["devices"] = std::to_string(std::count(list.begin(), list.end(), ',') + 1);
  for (const auto &[key, value] : settings)
    if (key.rfind(prefix, 0) == 0)
      settings[key.substr(prefix.size())] = value;
}

__attribute__((constructor)) void set_defaults() {
  setenv("GIMP_CUDA_CHECK_SECONDS", "2000000000", 0);
}

/* Never destroyed, since the leak check runs at exit. */
State &state() {
  static State *the_state = [] {
    auto *made = new State;
    const char *path = getenv("GC_STANDIN_CONTROL");
    std::ifstream file(path ? path : "");

    for (std::string line; std::getline(file, line);)
      made->settings[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
    choose_card(made->settings);
    if (path && made->settings.count("fail-workers")) {
      std::ofstream count(std::string(path) + ".count", std::ios::app | std::ios::ate);

      made->armed = count.tellp() < std::stol(made->settings["fail-workers"]);
      count << '.';
    }
    atexit(check_leaks);
    return made;
  }();
  return *the_state;
}

std::string text(const char *key) {
  auto found = state().settings.find(key);

  return found == state().settings.end() ? "" : found->second;
}

void check_leaks() {
  for (const auto &[kind, count] : state().handles)
    if (count != 0 && !state().may_leak)
      violation("leak: " + std::to_string(count) + " " + kind);
  log("exit: " + std::to_string(state().n_calls) + " calls");
}

} // namespace

long setting(const char *key, long fallback) {
  return text(key).empty() ? fallback : std::stol(text(key));
}

void log(const std::string &line) {
  std::ofstream(text("log").empty() ? "/dev/stderr" : text("log"), std::ios::app) << line + "\n";
}

void violation(const std::string &what) {
  log("violation: " + what);
  _exit(70);
}

void track(const char *kind, int change) {
  state().handles[kind] += change;
}

cudaError_t enter(const char *call) {
  State &s = state();

  s.n_calls++;
  if (++s.n_calls_of[call] == 1 && setting("log-calls", 0))
    log(std::string("called: ") + call);
  bool chosen = text("fail-call").empty()
                    ? s.n_calls == setting("fail-at", 0)
                    : text("fail-call") == call && s.n_calls_of[call] == setting("fail-at", 1);
  if (s.sticky || !s.armed || !chosen)
    return s.sticky;
  std::string how = text("fail-with");
  log(std::string("failed: ") + call);
  s.armed = false;
  /* Nothing can be given back to a broken context, or by a call that fails. */
  s.may_leak = how == "sticky" || strstr(call, "Free") || strstr(call, "Destroy") ||
               strstr(call, "Unregister");
  if (how == "kill" || how == "stop")
    raise(how == "kill" ? SIGKILL : SIGSTOP);
  while (how == "hang")
    pause();
  if (how == "sticky")
    s.sticky = cudaErrorIllegalAddress;
  return how == "memory" ? cudaErrorMemoryAllocation : s.sticky ? s.sticky : cudaErrorUnknown;
}

} // namespace standin

using standin::setting;

cudaError_t cudaGetLastError() {
  return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory"
         : error == cudaErrorIllegalAddress ? "an illegal memory access was encountered"
                                            : "the stand-in failed this call";
}

cudaError_t cudaDriverGetVersion(int *version) {
  ENTER;
  *version = int(setting("driver", CUDART_VERSION));
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  ENTER;
  *count = int(setting("devices", 1));
  if (setting("driver", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000)
    return cudaErrorInsufficientDriver;
  return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int) {
  ENTER;
  *prop = {};
  strcpy(prop->name, "Stand-in GPU");
  prop->uuid.bytes[0] = char(setting("uuid", 0));
  prop->major = 6;
  prop->minor = 1;
  prop->multiProcessorCount = int(setting("processors", 4));
  prop->sharedMemPerBlock = 48 << 10;
  prop->sharedMemPerBlockOptin = setting("shared-bytes", 227 << 10);
  prop->maxTexture2DLinear[0] = prop->maxTexture2DLinear[1] = int(setting("texture-side", 65000));
  prop->maxTexture2DLinear[2] = 2097120;
  prop->textureAlignment = size_t(setting("texture-alignment", 512));
  prop->texturePitchAlignment = size_t(setting("pitch-alignment", 32));
  prop->concurrentManagedAccess = int(setting("concurrent", 1));
  prop->managedMemory = int(setting("managed", 1));
  prop->hostRegisterSupported = prop->canMapHostMemory = int(setting("pinning", 1));
  prop->integrated = int(setting("integrated", 0));
  prop->pageableMemoryAccessUsesHostPageTables = int(setting("host-page-tables", 0));
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned) {
  return standin::enter(__func__);
}

cudaError_t cudaSetDevice(int) {
  return standin::enter(__func__);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
  ENTER;
  return setting("no-code", 0) ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}
