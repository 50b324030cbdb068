# The engine once more, built by clang with ASan and UBSan, under libFuzzer and under the C tests.
CLANG = clang
FUZZ_SECONDS = 600
FUZZ_RUNS = 20000
FUZZERS = recipe kernel table preset request
if HAVE_GEGL
FUZZERS += operation
endif
# One fuzzer takes picture files. It is run for each group of formats in file_seeds.py.
FILE_GROUPS = jpeg png tiff heif fits web plain

EXTRA_DIST += $(wildcard $(srcdir)/tests/fuzz/*.[ch]) tests/fuzz/file_seeds.py tests/fuzz/jpeg.cc \
	tests/fuzz/jpeg_seeds.py

SANITIZE = -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
SANITIZED_ENV = G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1
SANITIZED_CPPFLAGS = -I. $(gimp_cuda_direct_CPPFLAGS) $(FFTW_CFLAGS) $(GEGL_CFLAGS)
SANITIZED_LIBS = $(ICU_LIBS) $(FFTW_LIBS) $(GLIB_LIBS) -lm
SANITIZED_ENGINE = $(patsubst %.c,sanitized/%.o,$(filter %.c,$(libengine_a_SOURCES) $(libreaders_a_SOURCES) $(FILTER_FILES))) \
	engine/networks/weights.o
SANITIZED_FUZZ = sanitized/tests/fuzz/fuzz.o $(SANITIZED_ENGINE)

sanitized/%.o: %.c config.h generated/maps.h generated/loops.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(CLANG) $(SANITIZED_CPPFLAGS) -std=gnu11 $(SANITIZE) -MMD -MP -c $< -o $@

sanitized/%.o: %.cc config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(CLANG) $(SANITIZED_CPPFLAGS) -std=gnu++17 $(SANITIZE) -MMD -MP -c $< -o $@

sanitized/test-%: sanitized/tests/unit/test-%.o $(SANITIZED_ENGINE)
	$(AM_V_CCLD)$(CLANG) $(SANITIZE) $^ $(SANITIZED_LIBS) -o $@

sanitized/fuzz-%: sanitized/tests/fuzz/%.o $(SANITIZED_FUZZ)
	$(AM_V_CCLD)$(CLANG) $(SANITIZE) -fsanitize=fuzzer -Wl,--wrap=gc_kernel_load,--wrap=gc_text_load,--wrap=gc_picture_file_load $^ \
		$(SANITIZED_LIBS) -o $@

sanitized/fuzz-operation: $(patsubst %.c,sanitized/%.o,$(filter %.c,$(gimp_cuda_gegl_so_SOURCES)))
sanitized/fuzz-operation: SANITIZED_LIBS += $(GEGL_LIBS)

DIRECT_ROUTE = $(filter-out %.h batch/direct/main.c batch/server/engine.c batch/pool/% batch/console/%, \
	$(gimp_cuda_direct_SOURCES) $(libbatch_a_SOURCES) $(libicc_a_SOURCES) $(libplot_a_SOURCES))
sanitized/fuzz-file: $(patsubst %,sanitized/%.o,$(basename $(DIRECT_ROUTE)))
sanitized/fuzz-file: SANITIZED_LIBS += $(CAIRO_LIBS) $(CODECS_LIBS) $(JXL_LIBS) --driver-mode=g++ \
	-Wl,--wrap=gc_protocol_send,--wrap=gc_protocol_parent,--wrap=g_mapped_file_get_bytes,--wrap=madvise,--wrap=ffgpv

# The kernels run as coroutines, between whose stacks ASan cannot follow.
if HAVE_CUDA
FUZZ_CARD = fuzz-card-long
FUZZ_CARD_BRIEF = fuzz-card-brief
endif
sanitized/%.o: %.cu config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(CLANG) -I. $(WORKER_CPPFLAGS) -std=gnu++17 $(SANITIZE) -mllvm -asan-stack=0 -w \
		-fno-strict-aliasing -include $(srcdir)/tests/standin/language.h -MMD -MP -c -x c++ $< -o $@

sanitized/tests/fuzz/jpeg.o: SANITIZED_CPPFLAGS += $(CUDA_CPPFLAGS)
sanitized/fuzz-jpeg: tests/standin/libstandin_a-threads.o \
	$(patsubst %,sanitized/%.o,$(basename $(filter cuda/jpeg/%,$(CU_FILES)) $(filter-out batch/direct/%,$(DIRECT_ROUTE))))
sanitized/fuzz-jpeg: SANITIZED_LIBS += $(CAIRO_LIBS) $(CODECS_LIBS) $(JXL_LIBS) --driver-mode=g++ \
	-Wl,--wrap=gc_run_scratch

sanitized/seeds: sanitized/tests/fuzz/seeds.o $(SANITIZED_ENGINE)
	$(AM_V_CCLD)$(CLANG) $(SANITIZE) $^ $(SANITIZED_LIBS) -o $@

.PRECIOUS: sanitized/%.o sanitized/fuzz-%
-include $(wildcard sanitized/*/*.d sanitized/*/*/*.d sanitized/*/*/*/*.d)

check-sanitized: $(UNIT_TESTS:tests/unit/%=sanitized/%)
	for test in $^; do $(SANITIZED_ENV) ./$$test || exit; done

# An input that fails is saved as sanitized/NAME-crash-*. Give it to the fuzzer to see it again.
RUN_FUZZER = $(SANITIZED_ENV) sanitized/fuzz-$* -artifact_prefix=sanitized/$*- -timeout=60 \
	-max_len=4096 -print_final_stats=1

FILE_SEEDS = PYTHONPATH=$(srcdir)/tests/support $(PYTHON) -B $(srcdir)/tests/fuzz/file_seeds.py $*
RUN_FILE_FUZZER = $(SANITIZED_ENV) sanitized/fuzz-file -artifact_prefix=sanitized/$*- -timeout=60 \
	-max_len=16384 -malloc_limit_mb=$(MALLOC_LIMIT_MB) -close_fd_mask=3 -print_final_stats=1
MALLOC_LIMIT_MB = 256
# OpenEXR reserves what an attribute states, but touches only what the file has. The limit on
# resident memory still holds.
fuzz-files-long-plain fuzz-files-brief-plain: MALLOC_LIMIT_MB = 8192

JPEG_SEEDS = PYTHONPATH=$(srcdir)/tests/support $(PYTHON) -B $(srcdir)/tests/fuzz/jpeg_seeds.py
RUN_JPEG_FUZZER = $(SANITIZED_ENV) sanitized/fuzz-jpeg -artifact_prefix=sanitized/card- -timeout=60 \
	-max_len=16384 -close_fd_mask=3 -print_final_stats=1

fuzz-card-long: sanitized/fuzz-jpeg
	$(JPEG_SEEDS) sanitized/corpus/card
	$(RUN_JPEG_FUZZER) -max_total_time=$(FUZZ_SECONDS) sanitized/corpus/card
fuzz-card-brief: sanitized/fuzz-jpeg
	rm -rf sanitized/brief/card
	$(JPEG_SEEDS) sanitized/brief/card
	$(RUN_JPEG_FUZZER) -seed=1 -runs=2000 -reload=0 -verbosity=0 sanitized/brief/card

fuzz: $(FUZZ_CARD) $(FUZZERS:%=fuzz-long-%) $(FILE_GROUPS:%=fuzz-files-long-%)
fuzz-files-long-%: sanitized/fuzz-file
	$(FILE_SEEDS) sanitized/corpus/$*
	$(RUN_FILE_FUZZER) -max_total_time=$(FUZZ_SECONDS) sanitized/corpus/$*
fuzz-long-%: sanitized/fuzz-% sanitized/seeds
	$(SANITIZED_ENV) sanitized/seeds $* sanitized/corpus/$*
	$(RUN_FUZZER) -max_total_time=$(FUZZ_SECONDS) sanitized/corpus/$*

# Each of its runs builds and renders a graph.
fuzz-brief-operation: FUZZ_RUNS = 2000
fuzz-brief: $(FUZZ_CARD_BRIEF) $(FUZZERS:%=fuzz-brief-%) $(FILE_GROUPS:%=fuzz-files-brief-%)
fuzz-files-brief-%: sanitized/fuzz-file
	rm -rf sanitized/brief/$*
	$(FILE_SEEDS) sanitized/brief/$*
	$(RUN_FILE_FUZZER) -seed=1 -runs=2000 -reload=0 -verbosity=0 sanitized/brief/$*
fuzz-brief-%: sanitized/fuzz-% sanitized/seeds
	rm -rf sanitized/brief/$*
	$(SANITIZED_ENV) sanitized/seeds $* sanitized/brief/$*
	$(RUN_FUZZER) -seed=1 -runs=$(FUZZ_RUNS) -reload=0 -verbosity=0 sanitized/brief/$*

mostlyclean-local:
	rm -rf sanitized

.PHONY: check-sanitized fuzz fuzz-brief fuzz-card-long fuzz-card-brief
