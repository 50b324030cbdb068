# One non-recursive build. Each folder lists its files in its own Makefile.inc.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) $(GLIB_CFLAGS)
# Our libraries go into modules that other programs load, so a symbol is hidden unless it is marked.
AM_CFLAGS = -std=gnu11 -fPIC -fvisibility=hidden $(WARNINGS)
AM_CXXFLAGS = -std=gnu++17 $(WARNINGS)

# GIMP runs only the program that is named like its folder, so the worker can sit beside it.
plugin2dir = $(libdir)/gimp/2.0/plug-ins/gimp-cuda
plugin3dir = $(libdir)/gimp/3.0/plug-ins/gimp-cuda

# The same in a user's profile, given its variable and its version. GIMP takes a relative path in
# that variable to start at the home folder.
profile_of = $${$(1):-$${XDG_CONFIG_HOME:-$$HOME/.config}/GIMP/$(2)}
user_plugindir = $$(case $(profile_of) in (/*) ;; (*) echo "$$HOME/" ;; esac)$(profile_of)/plug-ins/gimp-cuda
USER_PLUGIN2DIR = $(call user_plugindir,GIMP2_DIRECTORY,2.10)
USER_PLUGIN3DIR = $(call user_plugindir,GIMP3_DIRECTORY,$(GIMP3_SERIES))

# Where all goes that is not a plug-in for one GIMP.
if ONLY_GIMP3
plugindir = $(plugin3dir)
USER_PLUGINDIR = $(USER_PLUGIN3DIR)
else
plugindir = $(plugin2dir)
USER_PLUGINDIR = $(USER_PLUGIN2DIR)
endif

plugin_PROGRAMS =
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README NEWS LICENSE setup.sh .ci debian/changelog debian/control debian/copyright debian/docs \
	debian/rules debian/source/format .clang-format .clang-tidy .flake8 pyproject.toml \
	$(wildcard $(srcdir)/training/*.py)

# Each folder adds the targets that install its own files for the user, and remove them.
INSTALL_USER = install-user-programs
UNINSTALL_USER =

include engine/Makefile.inc
include readers/Makefile.inc
include cuda/Makefile.inc
include plot/Makefile.inc
include icc/Makefile.inc
include batch/Makefile.inc
include plugin/Makefile.inc
include icons/Makefile.inc
include po/Makefile.inc
include docs/Makefile.inc
include shipping/Makefile.inc
include tests/Makefile.inc

# `all` runs a make of its own. Under -j, a program that is listed beside it as a prerequisite would
# build the same objects at the same time, so targets make their other programs afterwards.
install-user: $(INSTALL_USER)
	@echo "Installed in $(USER_PLUGINDIR). Restart GIMP and look under Filters > CUDA."

# GIMP notices a new plug-in by its time stamp, so install must not preserve it.
install-user-programs: all
	$(MKDIR_P) "$(USER_PLUGINDIR)"
	rm -f "$(USER_PLUGINDIR)/gimp-cuda-worker" "$(USER_PLUGINDIR)/gimp-cuda-gegl.so"
	for program in $(plugin_PROGRAMS); do $(INSTALL_PROGRAM) $$program "$(USER_PLUGINDIR)" || exit; done

uninstall-user: $(UNINSTALL_USER)
	rm -rf "$(USER_PLUGINDIR)" $(if $(plugin3_PROGRAMS),"$(USER_PLUGIN3DIR)")

uninstall-hook:
	$(if $(COMPANIONS),for name in $(COMPANIONS); do rm -f "$(DESTDIR)$(plugin3dir)/$$name"; done)
	for folder in "$(DESTDIR)$(plugin2dir)" "$(DESTDIR)$(plugin3dir)"; do \
	  test ! -d "$$folder" || find "$$folder" -type d -empty -delete; \
	done

# Checks this build on the card, whatever is installed.
selftest: all
	GIMP2_DIRECTORY=$$(mktemp -d) && export GIMP2_DIRECTORY GIMP3_DIRECTORY="$$GIMP2_DIRECTORY" && \
	  trap 'rm -rf "$$GIMP2_DIRECTORY"' EXIT && \
	  $(MAKE) $(AM_MAKEFLAGS) -s install-user-programs && ./gimp-cuda-batch --self-test

# A tarball or a package is checked with one architecture and the tests that show it to be whole.
BRIEF_TESTS = -k "test_install or test_procedures or catalogues_are_current"
if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda-archs=75 NVCC="$(NVCC)" NVCCFLAGS="$(NVCCFLAGS)"
else
AM_DISTCHECK_CONFIGURE_FLAGS = --without-cuda
endif
# Automake would take the target's plain name for a rule that replaces its own.
DISTCHECK = distcheck
$(DISTCHECK): export PYTEST_ARGS ?= $(BRIEF_TESTS)

# For .ci/lint: flags under which any source file compiles, from any folder.
lint-flags: generated/maps.h generated/loops.h
	@echo -I$(abs_builddir) -I$(abs_srcdir) $(AM_CPPFLAGS) \
	  $(if $(GIMP2_LIBS),$(GIMP2_CFLAGS),$(GIMP3_CFLAGS)) $(GEGL_CFLAGS) $(CODECS_CFLAGS) $(FFTW_CFLAGS) $(CUDA_CPPFLAGS) \
	  '-DGC_PLUGINDIR=""' '-DGC_GIMP2_PLUGINDIR="2"' '-DGC_GIMP3_PLUGINDIR="3"'

.PHONY: selftest lint-flags install-user uninstall-user $(INSTALL_USER) $(UNINSTALL_USER)
