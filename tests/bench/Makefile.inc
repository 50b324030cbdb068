# `make bench`, with BENCH_ARGS for tests/bench/run.py. NPP is used if the Toolkit has it.
EXTRA_PROGRAMS += tests/plug-ins/test-floor tests/bench/bench-preview tests/bench/bench-renderer
tests_plug_ins_test_floor_SOURCES = tests/plug-ins/test-floor.c plugin/gimp2/pipe.c
tests_plug_ins_test_floor_CPPFLAGS = $(AM_CPPFLAGS) $(GIMP2_CFLAGS)
tests_plug_ins_test_floor_LDADD = $(GIMP2_LIBS) $(ENGINE_LIBS)
tests_bench_bench_preview_SOURCES = tests/bench/preview.c plugin/ui/preview/preview-render.c
tests_bench_bench_preview_LDADD = $(ENGINE_LIBS)
tests_bench_bench_renderer_SOURCES = tests/bench/renderer.c
tests_bench_bench_renderer_LDADD = $(ENGINE_LIBS)
BENCH_TOOLS = tests/plug-ins/test-floor tests/bench/bench-preview tests/bench/bench-renderer

if HAVE_CUDA
NPP_FLAGS = $(if $(wildcard $(dir $(NVCC))../include/nppi.h),-DHAVE_NPP -lnppif -lnppig -lnppim -lnppc)
BENCH_OBJECTS = tests/bench/kernels.o tests/bench/peers.o
BENCH_TOOLS += tests/bench/bench-kernels

tests/bench/kernels.o tests/bench/peers.o: NVCCFLAGS += $(filter -D% -I%,$(NPP_FLAGS))
tests/bench/bench-kernels: $(BENCH_OBJECTS) $(CU_OBJECTS) libworker.a libengine.a libreaders.a
	$(AM_V_CXXLD)$(CXX) $(LDFLAGS) -o $@ $^ $(filter-out -D% -I%,$(NPP_FLAGS)) $(ENGINE_LIBS) $(CUDA_LIBS)

-include $(BENCH_OBJECTS:.o=.d)
CLEANFILES += $(BENCH_OBJECTS) $(BENCH_OBJECTS:.o=.d)
endif

bench-tools: all
	$(MAKE) $(AM_MAKEFLAGS) $(BENCH_TOOLS) $(check_PROGRAMS) docs/make-reference

bench: bench-tools
	$(TEST_ENV) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) $(srcdir)/tests/bench/run.py $(BENCH_ARGS)

CLEANFILES += $(BENCH_TOOLS) bench.json
EXTRA_DIST += tests/bench/kernels.cu tests/bench/peers.cu tests/bench/stopwatch.cuh
.PHONY: bench bench-tools
