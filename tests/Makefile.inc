# GTest programs for what needs no GIMP, then pytest through real GIMP.
UNIT_TESTS = tests/unit/test-engine tests/unit/test-kernel-parse tests/unit/test-renderer \
	tests/unit/test-text-decode
tests_unit_test_renderer_LDADD = $(ENGINE_LIBS)
tests_unit_test_engine_LDADD = $(ENGINE_LIBS)
tests_unit_test_kernel_parse_LDADD = $(ENGINE_LIBS)
tests_unit_test_text_decode_LDADD = $(ENGINE_LIBS)

check_PROGRAMS += $(UNIT_TESTS) tests/engine/driver
tests_engine_driver_SOURCES = tests/engine/driver.c tests/support/serve.c tests/support/serve.h
tests_engine_driver_LDADD = $(ENGINE_LIBS)

check_PROGRAMS += tests/plug-ins/many-cores.so
tests_plug_ins_many_cores_so_SOURCES = tests/plug-ins/many-cores.c
tests_plug_ins_many_cores_so_CFLAGS = $(AM_CFLAGS) -fvisibility=default
tests_plug_ins_many_cores_so_LDFLAGS = -shared

if HAVE_GEGL
check_PROGRAMS += tests/gegl/driver tests/gegl/probes.so
tests_gegl_driver_SOURCES = tests/gegl/driver.c tests/gegl/values.h tests/support/serve.c
tests_gegl_driver_CPPFLAGS = $(AM_CPPFLAGS) $(GEGL_CFLAGS)
tests_gegl_driver_LDADD = $(GEGL_LIBS)
tests_gegl_probes_so_SOURCES = tests/gegl/probes.c plugin/gegl/buffers.c
tests_gegl_probes_so_CPPFLAGS = $(AM_CPPFLAGS) $(GEGL_CFLAGS)
tests_gegl_probes_so_LDFLAGS = -shared -Wl,-z,nodelete
tests_gegl_probes_so_LDADD = $(GEGL_LIBS)
endif

# The tests drive GIMP 2.10 where its plug-in is built, and otherwise GIMP 3.
if ONLY_GIMP3
TESTED_CFLAGS = $(GIMP3_CFLAGS)
TESTED_LIBS = $(GIMP3_LIBS)
DRIVER_PART = tests/plug-ins/test-driver-gimp3.c
else
TESTED_CFLAGS = $(GIMP2_CFLAGS)
TESTED_LIBS = $(GIMP2_LIBS)
DRIVER_PART = tests/plug-ins/test-driver-gimp2.c
endif

if HAVE_GIMP
check_PROGRAMS += tests/plug-ins/test-driver
tests_plug_ins_test_driver_SOURCES = tests/plug-ins/test-driver.c tests/plug-ins/test-driver.h \
	tests/plug-ins/one-procedure.h $(DRIVER_PART)
tests_plug_ins_test_driver_CPPFLAGS = $(AM_CPPFLAGS) $(TESTED_CFLAGS)
tests_plug_ins_test_driver_LDADD = $(TESTED_LIBS)

check_PROGRAMS += tests/plug-ins/faulty
tests_plug_ins_faulty_CPPFLAGS = $(AM_CPPFLAGS) $(TESTED_CFLAGS)
tests_plug_ins_faulty_LDADD = $(TESTED_LIBS)

check_PROGRAMS += tests/plug-ins/label-reader.so
tests_plug_ins_label_reader_so_SOURCES = tests/plug-ins/label-reader.c
tests_plug_ins_label_reader_so_CFLAGS = $(AM_CFLAGS) $(TESTED_CFLAGS) -fvisibility=default
tests_plug_ins_label_reader_so_LDFLAGS = -shared
tests_plug_ins_label_reader_so_LDADD = $(TESTED_LIBS)
endif

TESTS += $(UNIT_TESTS)
TEST_ENV = GC_BUILD_DIR="$(abs_builddir)" PYTHON="$(PYTHON)"

# Not among TESTS, whose harness would hide pytest's progress and its list of skipped tests.
check-local: $(check_PROGRAMS)
	$(TEST_ENV) $(srcdir)/tests/run-pytest

check-quick:
	$(MAKE) $(AM_MAKEFLAGS) check PYTEST_ARGS="-m 'not slow' $(PYTEST_ARGS)"

# What a new filter may leave for later must be there before a release.
check-release:
	GC_RELEASE=1 $(MAKE) $(AM_MAKEFLAGS) check PYTEST_ARGS='-k "has_an_icon or catalogues_are_current"'

check-large: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
	$(TEST_ENV) $(PYTHON) -B -m pytest -p no:cacheprovider -q -rP $(srcdir)/tests/gimp/large.py

check-on-card-sanitized: all
	$(MAKE) $(AM_MAKEFLAGS) docs/make-reference tests/engine/driver
	$(TEST_ENV) $(srcdir)/tests/sanitize-on-card

clean-local:
	rm -rf tests/samples tests/models

.PHONY: check-quick check-release check-large check-on-card-sanitized
EXTRA_DIST += tests/run-pytest tests/sanitize-on-card $(wildcard $(srcdir)/tests/*.py $(srcdir)/tests/*/*.py)

EXTRA_DIST += tests/signatures.txt tests/settings-v1.ini tests/presets/last-used-v1.preset \
	tests/presets/preset-v1.preset tests/masks/cases.json $(wildcard $(srcdir)/tests/masks/*.png)

include tests/fuzz/Makefile.inc
include tests/standin/Makefile.inc
include tests/bench/Makefile.inc
