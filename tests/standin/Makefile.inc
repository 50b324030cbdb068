# The worker's host code and the kernels' source, over a stand-in for the CUDA runtime.
EXTRA_DIST += tests/standin/language.h tests/standin/no-unified.h

if HAVE_CUDA
check_LIBRARIES = tests/standin/libstandin.a
tests_standin_libstandin_a_CPPFLAGS = $(WORKER_CPPFLAGS)
tests_standin_libstandin_a_SOURCES = \
	tests/standin/control.cc \
	tests/standin/copies.cc \
	tests/standin/memory.cc \
	tests/standin/standin.h \
	tests/standin/streams.cc \
	tests/standin/threads.cc

STANDIN_OBJECTS = $(CU_FILES:cuda/%.cu=tests/standin/%.host.o)
check_PROGRAMS += tests/standin/gimp-cuda-worker tests/standin/misuse
tests_standin_gimp_cuda_worker_SOURCES = cuda/worker/worker.c
tests_standin_gimp_cuda_worker_CPPFLAGS = $(WORKER_CPPFLAGS)
tests_standin_gimp_cuda_worker_DEPENDENCIES = $(STANDIN_OBJECTS) libworker.a $(ENGINE_WITHOUT_READERS) tests/standin/libstandin.a
tests_standin_gimp_cuda_worker_LDADD = $(tests_standin_gimp_cuda_worker_DEPENDENCIES) $(GLIB_LIBS) -lstdc++ -lm
tests_standin_misuse_SOURCES = tests/standin/misuse.cc
tests_standin_misuse_CPPFLAGS = $(WORKER_CPPFLAGS)
tests_standin_misuse_LDADD = tests/standin/libstandin.a

# The same worker as --disable-unified-memory builds it. Only memory.c reads that option.
check_PROGRAMS += tests/standin/no-unified/gimp-cuda-worker
tests_standin_no_unified_gimp_cuda_worker_SOURCES = cuda/worker/worker.c cuda/runtime/memory.c
tests_standin_no_unified_gimp_cuda_worker_CPPFLAGS = $(WORKER_CPPFLAGS) -include tests/standin/no-unified.h
tests_standin_no_unified_gimp_cuda_worker_DEPENDENCIES = $(tests_standin_gimp_cuda_worker_DEPENDENCIES)
tests_standin_no_unified_gimp_cuda_worker_LDADD = $(tests_standin_gimp_cuda_worker_LDADD)

check_PROGRAMS += tests/standin/ask-engine
tests_standin_ask_engine_LDADD = $(ENGINE_LIBS)

# Kernels reinterpret memory freely, and their hints for unrolling mean nothing here.
tests/standin/%.host.o: cuda/%.cu
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(CXX) -I. $(WORKER_CPPFLAGS) $(AM_CXXFLAGS) $(CXXFLAGS) -fno-strict-aliasing -Wno-unknown-pragmas \
		-include $(srcdir)/tests/standin/language.h -MMD -MP -c -x c++ $< -o $@

tests/standin/filters/maps.host.o tests/standin/filters/points.host.o: generated/maps.h
tests/standin/filters/loops.host.o: generated/loops.h

-include $(STANDIN_OBJECTS:.o=.d)
CLEANFILES += $(STANDIN_OBJECTS) $(STANDIN_OBJECTS:.o=.d)
endif
