# The worker, which alone links CUDA. Its runtime is static, so users need only the driver.
KERNELS = \
	cuda/kernels/clahe.cu \
	cuda/kernels/color-matrix.cu \
	cuda/kernels/convolution-fft.cu \
	cuda/kernels/convolution.cu \
	cuda/kernels/convolve.cu \
	cuda/kernels/copy.cu \
	cuda/kernels/deconvolve.cu \
	cuda/kernels/denoise.cu \
	cuda/kernels/desaturate.cu \
	cuda/kernels/equalize.cu \
	cuda/kernels/gaussian-blur.cu \
	cuda/kernels/lens-blur.cu \
	cuda/kernels/median.cu \
	cuda/kernels/motion-blur.cu \
	cuda/kernels/resample.cu \
	cuda/kernels/stretch.cu \
	cuda/kernels/surface-blur.cu \
	cuda/kernels/tally.cu \
	cuda/kernels/unsharp-mask.cu

KERNEL_INCLUDES = \
	cuda/kernels/access.cuh \
	cuda/kernels/fft.cuh \
	cuda/kernels/launch.cuh \
	cuda/kernels/map.cuh \
	cuda/kernels/median-small.cuh \
	cuda/kernels/prelude.cuh \
	cuda/kernels/tally-bytes.cuh \
	cuda/kernels/tally-slices.cuh \
	cuda/kernels/tally.cuh \
	cuda/kernels/vec.cuh

EXTRA_DIST += $(KERNELS) $(KERNEL_INCLUDES)

if HAVE_CUDA
WORKER_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/cuda $(CUDA_CPPFLAGS)

# The host code, which the tests also link against a stand-in for the runtime.
noinst_LIBRARIES += libworker.a
libworker_a_CPPFLAGS = $(WORKER_CPPFLAGS)
libworker_a_SOURCES = \
	cuda/client.c \
	cuda/client.h \
	cuda/device.c \
	cuda/device.h \
	cuda/memory-explicit.c \
	cuda/memory.h \
	cuda/pipeline.c \
	cuda/pipeline.h \
	cuda/run.c \
	cuda/run.h \
	cuda/store.c \
	cuda/store.h
if HAVE_UNIFIED_MEMORY
libworker_a_SOURCES += cuda/memory-unified.c
endif

KERNEL_OBJECTS = $(KERNELS:.cu=.o)
plugin_PROGRAMS += gimp-cuda-worker
gimp_cuda_worker_SOURCES = cuda/worker.c
gimp_cuda_worker_CPPFLAGS = $(WORKER_CPPFLAGS)
gimp_cuda_worker_DEPENDENCIES = $(KERNEL_OBJECTS) libworker.a libengine.a
gimp_cuda_worker_LDADD = $(gimp_cuda_worker_DEPENDENCIES) $(GLIB_LIBS) $(CUDA_LIBS) -lstdc++ -lm

NVCC_COMPILE = $(NVCC) -std=c++17 -O2 $(NVCC_ARCH_FLAGS) -Xfatbin -compress-all -Wno-deprecated-gpu-targets \
	-Xcompiler -fPIC,-Wall,-Wextra $(NVCC_WARNINGS) -I. $(filter-out -pthread,$(AM_CPPFLAGS)) -I$(srcdir)/cuda \
	-include kernels/prelude.cuh $(NVCCFLAGS)

gc_v_nvcc = $(gc_v_nvcc_@AM_V@)
gc_v_nvcc_ = $(gc_v_nvcc_@AM_DEFAULT_V@)
gc_v_nvcc_0 = @echo "  NVCC    " $@;

SUFFIXES = .cu
.cu.o:
	@$(MKDIR_P) $(@D)
	$(gc_v_nvcc)$(NVCC_COMPILE) -MMD -MP -MF $*.d -c $< -o $@

-include $(KERNELS:.cu=.d)
CLEANFILES += $(KERNEL_OBJECTS) $(KERNELS:.cu=.d)
endif
