# Batch jobs. The library is what the procedure and the command share; it needs only GLib.
noinst_LIBRARIES += libbatch.a
libbatch_a_SOURCES = \
	plugin/batch/console.c \
	plugin/batch/console.h \
	plugin/batch/files.c \
	plugin/batch/files.h \
	plugin/batch/formats.c \
	plugin/batch/formats.h \
	plugin/batch/machine.c \
	plugin/batch/machine.h \
	plugin/batch/options.c \
	plugin/batch/options.h \
	plugin/batch/output.c \
	plugin/batch/output.h \
	plugin/batch/pool.c \
	plugin/batch/pool.h \
	plugin/batch/talk.c \
	plugin/batch/talk.h \
	plugin/batch/tasks.c \
	plugin/batch/tasks.h

gimp_cuda_SOURCES += \
	plugin/batch/batch-procedure.c \
	plugin/batch/convert.c \
	plugin/batch/convert.h \
	plugin/batch/fit.c \
	plugin/batch/fit.h \
	plugin/batch/layers.c \
	plugin/batch/layers.h \
	plugin/batch/picture.c \
	plugin/batch/picture.h \
	plugin/batch/procedures.h \
	plugin/batch/save.c \
	plugin/batch/save.h \
	plugin/batch/serve-procedure.c \
	plugin/batch/sniff.c \
	plugin/batch/sniff.h \
	plugin/batch/tags.c \
	plugin/batch/tags.h \
	plugin/batch/tga.c \
	plugin/batch/tga.h \
	plugin/batch/truncation.c \
	plugin/batch/truncation.h \
	plugin/batch/xpm.c \
	plugin/batch/xpm.h
gimp_cuda_DEPENDENCIES += libbatch.a
# libgimp brings gexiv2, but not the development link to it.
gimp_cuda_LDADD += libbatch.a $(ENGINE_LIBS) -l:libgexiv2.so.2

bin_PROGRAMS += gimp-cuda-batch
gimp_cuda_batch_SOURCES = \
	plugin/batch/command.c \
	plugin/batch/doctor.c \
	plugin/batch/doctor.h \
	plugin/batch/report.c \
	plugin/batch/report.h \
	plugin/presets.c
gimp_cuda_batch_CPPFLAGS = $(AM_CPPFLAGS) -DGC_PLUGINDIR='"$(plugindir)"' \
	-DGC_GIMP_PLUGINDIR="\"$$($(PKG_CONFIG) --variable=gimplibdir gimp-2.0)/plug-ins\""
gimp_cuda_batch_DEPENDENCIES = libbatch.a libengine.a
gimp_cuda_batch_LDADD = libbatch.a $(ENGINE_LIBS)

dist_man_MANS = plugin/batch/gimp-cuda-batch.1

USER_BINDIR = $$HOME/.local/bin
USER_MANDIR = $${XDG_DATA_HOME:-$$HOME/.local/share}/man/man1

INSTALL_USER += install-user-batch
install-user-batch: all
	$(MKDIR_P) "$(USER_BINDIR)" "$(USER_MANDIR)"
	$(INSTALL_PROGRAM) gimp-cuda-batch "$(USER_BINDIR)"
	$(INSTALL_DATA) "$(srcdir)/plugin/batch/gimp-cuda-batch.1" "$(USER_MANDIR)"

UNINSTALL_USER += uninstall-user-batch
uninstall-user-batch:
	rm -f "$(USER_BINDIR)/gimp-cuda-batch" "$(USER_MANDIR)/gimp-cuda-batch.1"
