# One non-recursive build. Each folder lists its files in its own Makefile.inc.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/plugin $(GLIB_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS)
AM_CXXFLAGS = -std=gnu++17 $(WARNINGS)

# GIMP runs only the program that is named like its folder, so the worker can sit beside it.
plugindir = $(libdir)/gimp/2.0/plug-ins/gimp-cuda
USER_PLUGINDIR = $${GIMP2_DIRECTORY:-$${XDG_CONFIG_HOME:-$$HOME/.config}/GIMP/2.10}/plug-ins/gimp-cuda

plugin_PROGRAMS =
bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

# Each folder adds the targets that install its own files for the user, and remove them.
INSTALL_USER = install-user-programs
UNINSTALL_USER =

include plugin/engine/Makefile.inc
include plugin/Makefile.inc
include plugin/ui/Makefile.inc
include plugin/batch/Makefile.inc
include cuda/Makefile.inc
include icons/Makefile.inc
include po/Makefile.inc
include docs/Makefile.inc
include tests/Makefile.inc

install-user: $(INSTALL_USER)
	@echo "Installed in $(USER_PLUGINDIR). Restart GIMP and look under Filters > CUDA."

# GIMP notices a new plug-in by its time stamp, so install must not preserve it.
install-user-programs: all
	$(MKDIR_P) "$(USER_PLUGINDIR)"
	rm -f "$(USER_PLUGINDIR)/gimp-cuda-worker"
	$(INSTALL_PROGRAM) $(plugin_PROGRAMS) "$(USER_PLUGINDIR)"

uninstall-user: $(UNINSTALL_USER)
	rm -rf "$(USER_PLUGINDIR)"

.PHONY: install-user uninstall-user $(INSTALL_USER) $(UNINSTALL_USER)
