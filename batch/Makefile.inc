# Batch jobs. The library is what the procedure and the programs share; it needs only GLib.
BATCH_CPPFLAGS = $(AM_CPPFLAGS) -DGC_PLUGINDIR='"$(plugindir)"' \
	-DGC_GIMP2_PLUGINDIR='"$(GIMP2_LIBDIR)/plug-ins"' \
	-DGC_GIMP3_PLUGINDIR='"$(GIMP3_LIBDIR)/plug-ins"'
noinst_LIBRARIES += libbatch.a
libbatch_a_CPPFLAGS = $(BATCH_CPPFLAGS)
libbatch_a_SOURCES = \
	batch/console/console.c \
	batch/console/console.h \
	batch/console/version.c \
	batch/console/version.h \
	batch/jobs/batch.h \
	batch/jobs/cards.c \
	batch/jobs/cards.h \
	batch/jobs/delivery.c \
	batch/jobs/delivery.h \
	batch/jobs/direct-route.c \
	batch/jobs/direct-route.h \
	batch/jobs/files.c \
	batch/jobs/files.h \
	batch/jobs/formats.c \
	batch/jobs/formats.h \
	batch/jobs/histogram-sum.c \
	batch/jobs/histogram-sum.h \
	batch/jobs/machine.c \
	batch/jobs/machine.h \
	batch/jobs/naming.c \
	batch/jobs/naming.h \
	batch/jobs/notes.c \
	batch/jobs/notes.h \
	batch/jobs/options.c \
	batch/jobs/options.h \
	batch/jobs/output.c \
	batch/jobs/output.h \
	batch/jobs/pattern.c \
	batch/jobs/pattern.h \
	batch/jobs/pool.c \
	batch/jobs/pool.h \
	batch/jobs/protocol.c \
	batch/jobs/protocol.h \
	batch/jobs/request.c \
	batch/jobs/request.h \
	batch/jobs/run.c \
	batch/jobs/run.h \
	batch/jobs/server.c \
	batch/jobs/server.h \
	batch/jobs/stack.c \
	batch/jobs/stack.h \
	batch/jobs/tasks.c \
	batch/jobs/tasks.h

# The direct route's server, which alone links the codecs. It lies beside the GPU worker.
plugin_PROGRAMS += gimp-cuda-direct
gimp_cuda_direct_CPPFLAGS = $(BATCH_CPPFLAGS) $(CAIRO_CFLAGS) $(CODECS_CFLAGS) $(JXL_CFLAGS)
gimp_cuda_direct_DEPENDENCIES = libbatch.a libplot.a libengine.a
gimp_cuda_direct_LDADD = libbatch.a libplot.a $(ENGINE_LIBS) $(CAIRO_LIBS) $(CODECS_LIBS) $(JXL_LIBS)
gimp_cuda_direct_SOURCES = \
	batch/direct/audit.c \
	batch/direct/audit.h \
	batch/direct/card-codec.c \
	batch/direct/card-codec.h \
	batch/direct/census.c \
	batch/direct/census.h \
	batch/direct/codec.c \
	batch/direct/codec.h \
	batch/direct/colour.c \
	batch/direct/colour.h \
	batch/direct/conversion.c \
	batch/direct/conversion.h \
	batch/direct/convert.c \
	batch/direct/convert.h \
	batch/direct/exr.cc \
	batch/direct/filter.c \
	batch/direct/filter.h \
	batch/direct/fit.c \
	batch/direct/fit.h \
	batch/direct/fits.c \
	batch/direct/gif.c \
	batch/direct/heif.c \
	batch/direct/ifd.c \
	batch/direct/ifd.h \
	batch/direct/jpeg-decode.c \
	batch/direct/jpeg-encode.c \
	batch/direct/jpeg-library.c \
	batch/direct/jpeg-library.h \
	batch/direct/jpeg-segments.c \
	batch/direct/jpeg-segments.h \
	batch/direct/jpeg.h \
	batch/direct/main.c \
	batch/direct/metadata.c \
	batch/direct/metadata.h \
	batch/direct/page.c \
	batch/direct/page.h \
	batch/direct/place.c \
	batch/direct/place.h \
	batch/direct/picture-file.c \
	batch/direct/picture-file.h \
	batch/direct/png-chunks.c \
	batch/direct/png-chunks.h \
	batch/direct/png.c \
	batch/direct/pnm.c \
	batch/direct/profiles.c \
	batch/direct/profiles.h \
	batch/direct/radiance.c \
	batch/direct/reduction.c \
	batch/direct/reduction.h \
	batch/direct/resources.c \
	batch/direct/resources.h \
	batch/direct/samples.c \
	batch/direct/samples.h \
	batch/direct/server-engine.c \
	batch/direct/server-engine.h \
	batch/direct/shaper.c \
	batch/direct/shaper.h \
	batch/direct/stated-colours.c \
	batch/direct/stated-colours.h \
	batch/direct/tiff-chunks.c \
	batch/direct/tiff-decode.c \
	batch/direct/tiff-encode.c \
	batch/direct/tiff-open.c \
	batch/direct/tiff-tags.c \
	batch/direct/tiff.c \
	batch/direct/tiff.h \
	batch/direct/vips.c \
	batch/direct/vips.h \
	batch/direct/webp.c
if HAVE_JXL
gimp_cuda_direct_SOURCES += batch/direct/jxl.c
endif

bin_PROGRAMS += gimp-cuda-batch
gimp_cuda_batch_CPPFLAGS = $(BATCH_CPPFLAGS)
gimp_cuda_batch_DEPENDENCIES = libbatch.a libengine.a
gimp_cuda_batch_LDADD = libbatch.a $(ENGINE_LIBS)
gimp_cuda_batch_SOURCES = \
	batch/cli/bundles.c \
	batch/cli/bundles.h \
	batch/cli/command.c \
	batch/cli/doctor.c \
	batch/cli/doctor.h \
	batch/cli/findings.c \
	batch/cli/findings.h \
	batch/cli/listing.c \
	batch/cli/listing.h \
	batch/cli/names.c \
	batch/cli/names.h \
	batch/cli/report.c \
	batch/cli/report.h

dist_man_MANS = batch/cli/gimp-cuda-batch.1

USER_BINDIR = $$HOME/.local/bin
USER_MANDIR = $${XDG_DATA_HOME:-$$HOME/.local/share}/man/man1

INSTALL_USER += install-user-batch
install-user-batch: all
	$(MKDIR_P) "$(USER_BINDIR)" "$(USER_MANDIR)"
	$(INSTALL_PROGRAM) gimp-cuda-batch "$(USER_BINDIR)"
	$(INSTALL_DATA) "$(srcdir)/batch/cli/gimp-cuda-batch.1" "$(USER_MANDIR)"

UNINSTALL_USER += uninstall-user-batch
uninstall-user-batch:
	rm -f "$(USER_BINDIR)/gimp-cuda-batch" "$(USER_MANDIR)/gimp-cuda-batch.1"
