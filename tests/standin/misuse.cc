/* Commits the mistake that its argument names, so that tests can see the stand-in catch each. */
#include "language.h"

#include <cstring>
#include <sys/mman.h>

static void set_first(char *bytes) {
  bytes[0] = 1;
}

int main(int argc, char **argv) {
  constexpr size_t BYTES = 1 << 20;
  std::string mistake = argc > 1 ? argv[1] : "";
  auto *host = static_cast<char *>(
      mmap(nullptr, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  void *managed = nullptr, *device = nullptr, *arguments[] = {&managed};

  cudaMallocManaged(&managed, mistake == "oversubscribe" ? size_t(1) << 40 : BYTES);
  cudaMalloc(&device, BYTES);
  cudaHostRegister(host, BYTES, 0);
  if (mistake == "copy-from-stack")
    cudaMemcpyAsync(device, arguments, sizeof arguments, cudaMemcpyHostToDevice, nullptr);
  cudaMemsetAsync(device, 2, BYTES, nullptr);
  cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, nullptr);
  cudaLaunchKernel(set_first, 1, 1, arguments, 0, nullptr);
  if (mistake == "touch-managed")
    static_cast<volatile char *>(managed)[BYTES / 2] = 0;
  if (mistake == "touch-device")
    return static_cast<volatile char *>(device)[0];
  if (mistake == "read-early")
    return static_cast<volatile char *>(host)[0];
  cudaDeviceSynchronize();
  bool right = *static_cast<char *>(managed) == 1 && host[0] == 2;
  cudaHostUnregister(host);
  cudaFree(managed);
  if (mistake != "leak")
    cudaFree(device);
  return right ? 0 : 1;
}
