# The worker, which alone links CUDA. Its runtime is static, so users need only the driver.
CU_FILES = $(patsubst $(srcdir)/%,%,$(sort $(wildcard $(srcdir)/cuda/*/*.cu)))
EXTRA_DIST += $(CU_FILES) $(wildcard $(srcdir)/cuda/*/*.cuh)

if HAVE_CUDA
WORKER_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)

# The host code, which the tests also link against a stand-in for the runtime.
noinst_LIBRARIES += libworker.a
libworker_a_CPPFLAGS = $(WORKER_CPPFLAGS)
libworker_a_SOURCES = \
	cuda/filters/denoise-counts.h \
	cuda/filters/maps.h \
	cuda/filters/registry.c \
	cuda/filters/registry.h \
	cuda/jpeg/codec.h \
	cuda/parts/parts.h \
	cuda/runtime/cuda-run.c \
	cuda/runtime/cuda-run.h \
	cuda/runtime/device.c \
	cuda/runtime/device.h \
	cuda/runtime/marks.c \
	cuda/runtime/marks.h \
	cuda/runtime/memory.c \
	cuda/runtime/memory.h \
	cuda/worker/card.c \
	cuda/worker/card.h \
	cuda/worker/memory-test.c \
	cuda/worker/memory-test.h \
	cuda/worker/memory-test-launcher.c \
	cuda/worker/memory-test-launcher.h \
	cuda/worker/client.c \
	cuda/worker/client.h \
	cuda/worker/files.c \
	cuda/worker/files.h \
	cuda/worker/local.c \
	cuda/worker/local.h \
	cuda/worker/pipeline.c \
	cuda/worker/pipeline.h \
	cuda/worker/pool.c \
	cuda/worker/pool.h \
	cuda/worker/store.c \
	cuda/worker/store.h \
	cuda/worker/turns.c \
	cuda/worker/turns.h
if HAVE_UNIFIED_MEMORY
libworker_a_SOURCES += cuda/runtime/memory-unified.c
endif

CU_OBJECTS = $(CU_FILES:.cu=.o)
plugin_PROGRAMS += gimp-cuda-worker
gimp_cuda_worker_SOURCES = cuda/worker/worker.c
gimp_cuda_worker_CPPFLAGS = $(WORKER_CPPFLAGS)
gimp_cuda_worker_DEPENDENCIES = $(CU_OBJECTS) libworker.a $(ENGINE_WITHOUT_READERS)
gimp_cuda_worker_LDADD = $(gimp_cuda_worker_DEPENDENCIES) $(GLIB_LIBS) $(CUDA_LIBS) -lstdc++ -lm

NVCC_COMPILE = $(NVCC) -std=c++17 -O2 $(NVCC_ARCH_FLAGS) -Xfatbin=-compress-all -Wno-deprecated-gpu-targets \
	-Xcompiler=-fPIC,-Wall,-Wextra $(NVCC_WARNINGS) -I. $(filter-out -pthread,$(AM_CPPFLAGS)) \
	-include cuda/parts/prelude.cuh $(NVCCFLAGS)

gc_v_nvcc = $(gc_v_nvcc_@AM_V@)
gc_v_nvcc_ = $(gc_v_nvcc_@AM_DEFAULT_V@)
gc_v_nvcc_0 = @echo "  NVCC    " $@;

SUFFIXES = .cu
.cu.o:
	@$(MKDIR_P) $(@D)
	$(gc_v_nvcc)$(NVCC_LAUNCHER) $(NVCC_COMPILE) -MMD -MP -MF $*.d -c $< -o $@

cuda/filters/maps.o cuda/filters/points.o: generated/maps.h
cuda/filters/loops.o: generated/loops.h

-include $(CU_FILES:.cu=.d)
CLEANFILES += $(CU_OBJECTS) $(CU_FILES:.cu=.d)
endif
