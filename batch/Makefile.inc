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
	batch/plan/files.c \
	batch/plan/files.h \
	batch/plan/formats.c \
	batch/plan/formats.h \
	batch/plan/naming.c \
	batch/plan/naming.h \
	batch/plan/options.c \
	batch/plan/options.h \
	batch/plan/output-options.c \
	batch/plan/output-options.h \
	batch/plan/pattern.c \
	batch/plan/pattern.h \
	batch/plan/tasks.c \
	batch/plan/tasks.h \
	batch/pool/batch.h \
	batch/pool/cards.c \
	batch/pool/cards.h \
	batch/pool/direct-route.c \
	batch/pool/direct-route.h \
	batch/pool/machine.c \
	batch/pool/machine.h \
	batch/pool/pool.c \
	batch/pool/pool.h \
	batch/pool/run.c \
	batch/pool/run.h \
	batch/pool/server.c \
	batch/pool/server.h \
	batch/server/engine.c \
	batch/server/engine.h \
	batch/server/histogram-sum.c \
	batch/server/histogram-sum.h \
	batch/server/notes.c \
	batch/server/notes.h \
	batch/server/output.c \
	batch/server/output.h \
	batch/server/protocol.c \
	batch/server/protocol.h \
	batch/server/request.c \
	batch/server/request.h \
	batch/server/spool.c \
	batch/server/spool.h

# The direct route's server, which alone links the codecs. It lies beside the GPU worker.
plugin_PROGRAMS += gimp-cuda-direct
gimp_cuda_direct_CFLAGS = $(AM_CFLAGS) $(VECTOR_CFLAGS)
gimp_cuda_direct_CPPFLAGS = $(BATCH_CPPFLAGS) $(CAIRO_CFLAGS) $(CODECS_CFLAGS) $(JXL_CFLAGS)
gimp_cuda_direct_DEPENDENCIES = libbatch.a libicc.a libplot.a libreaders.a libengine.a
gimp_cuda_direct_LDADD = libbatch.a libicc.a libplot.a $(ENGINE_LIBS) $(CAIRO_LIBS) $(CODECS_LIBS) $(JXL_LIBS)
gimp_cuda_direct_SOURCES = \
	batch/codecs/animation.c \
	batch/codecs/animation.h \
	batch/codecs/boxes.c \
	batch/codecs/boxes.h \
	batch/codecs/codec.c \
	batch/codecs/codec.h \
	batch/codecs/exr.cc \
	batch/codecs/fits/decode.c \
	batch/codecs/fits/encode.c \
	batch/codecs/fits/fits.c \
	batch/codecs/fits/fits.h \
	batch/codecs/fits/header.c \
	batch/codecs/fits/header.h \
	batch/codecs/gif/decode.c \
	batch/codecs/gif/encode.c \
	batch/codecs/gif/gif.h \
	batch/codecs/gif/palette.c \
	batch/codecs/heif/avif.c \
	batch/codecs/heif/container.c \
	batch/codecs/heif/heic.c \
	batch/codecs/heif/heif.h \
	batch/codecs/heif/inventory.c \
	batch/codecs/heif/rewrite.c \
	batch/codecs/jpeg/decode.c \
	batch/codecs/jpeg/encode.c \
	batch/codecs/jpeg/jpeg.h \
	batch/codecs/jpeg/library.c \
	batch/codecs/jpeg/library.h \
	batch/codecs/jpeg/mpf.c \
	batch/codecs/jpeg/mpf.h \
	batch/codecs/jpeg/read-segments.c \
	batch/codecs/jpeg/segments.h \
	batch/codecs/jpeg/write-segments.c \
	batch/codecs/magick.c \
	batch/codecs/png/chunks.c \
	batch/codecs/png/compress.c \
	batch/codecs/png/encode.c \
	batch/codecs/png/frames.c \
	batch/codecs/png/literals.c \
	batch/codecs/png/png.c \
	batch/codecs/png/png.h \
	batch/codecs/png/reader.c \
	batch/codecs/pnm.c \
	batch/codecs/radiance.c \
	batch/codecs/raw/metadata.c \
	batch/codecs/raw/raw.c \
	batch/codecs/raw/raw.h \
	batch/codecs/spool.c \
	batch/codecs/tiff/chunks.c \
	batch/codecs/tiff/decode.c \
	batch/codecs/tiff/description.c \
	batch/codecs/tiff/encode.c \
	batch/codecs/tiff/geotiff.c \
	batch/codecs/tiff/imagej.c \
	batch/codecs/tiff/layout.c \
	batch/codecs/tiff/ome.c \
	batch/codecs/tiff/open.c \
	batch/codecs/tiff/tags.c \
	batch/codecs/tiff/tiff.c \
	batch/codecs/tiff/tiff.h \
	batch/codecs/vips.c \
	batch/codecs/vips.h \
	batch/codecs/webp.c \
	batch/direct/card-codec.c \
	batch/direct/card-codec.h \
	batch/direct/costs.c \
	batch/direct/costs.h \
	batch/direct/delivery.c \
	batch/direct/delivery.h \
	batch/direct/file.c \
	batch/direct/file.h \
	batch/direct/filter.c \
	batch/direct/filter.h \
	batch/direct/inventory.c \
	batch/direct/inventory.h \
	batch/direct/leaks.c \
	batch/direct/leaks.h \
	batch/direct/lettering.c \
	batch/direct/lettering.h \
	batch/direct/load.c \
	batch/direct/load.h \
	batch/direct/main.c \
	batch/direct/page-steps.c \
	batch/direct/page-steps.h \
	batch/direct/picture-file.c \
	batch/direct/picture-file.h \
	batch/direct/plan.c \
	batch/direct/plan.h \
	batch/direct/reduction.c \
	batch/direct/reduction.h \
	batch/direct/result.c \
	batch/direct/result.h \
	batch/direct/source.c \
	batch/direct/source.h \
	batch/direct/stacks.c \
	batch/direct/stacks.h \
	batch/direct/stream.c \
	batch/direct/stream.h \
	batch/metadata/edit.c \
	batch/metadata/edit.h \
	batch/metadata/embedded.c \
	batch/metadata/embedded.h \
	batch/metadata/exif-edit.c \
	batch/metadata/exif.c \
	batch/metadata/exif.h \
	batch/metadata/ifd.c \
	batch/metadata/ifd.h \
	batch/metadata/iptc.c \
	batch/metadata/iptc.h \
	batch/metadata/moment.c \
	batch/metadata/moment.h \
	batch/metadata/photoshop.c \
	batch/metadata/photoshop.h \
	batch/metadata/rights.c \
	batch/metadata/rights.h \
	batch/metadata/rules.c \
	batch/metadata/rules.h \
	batch/metadata/strip-gps.c \
	batch/metadata/strip-gps.h \
	batch/metadata/xmp-edit.c \
	batch/metadata/xmp-edit.h \
	batch/metadata/xmp-positions.c \
	batch/metadata/xmp.c \
	batch/metadata/xmp.h \
	batch/picture/bands.c \
	batch/picture/bands.h \
	batch/picture/bytes.c \
	batch/picture/bytes.h \
	batch/picture/colour.c \
	batch/picture/colour.h \
	batch/picture/fit.c \
	batch/picture/fit.h \
	batch/picture/geometry.c \
	batch/picture/geometry.h \
	batch/picture/measured.c \
	batch/picture/measured.h \
	batch/picture/page.c \
	batch/picture/page.h \
	batch/picture/samples.c \
	batch/picture/samples.h \
	batch/picture/shaper.c \
	batch/picture/shaper.h \
	batch/picture/stated-colours.c \
	batch/picture/stated-colours.h
if HAVE_JXL
gimp_cuda_direct_SOURCES += batch/codecs/jxl.c
endif

# It alone links libcurl, which would slow the start of every other program.
plugin_PROGRAMS += gimp-cuda-fetch
gimp_cuda_fetch_CPPFLAGS = $(BATCH_CPPFLAGS) $(CURL_CFLAGS)
gimp_cuda_fetch_DEPENDENCIES = libbatch.a libengine.a
gimp_cuda_fetch_LDADD = libbatch.a libengine.a $(GLIB_LIBS) $(CURL_LIBS)
gimp_cuda_fetch_SOURCES = batch/fetch/main.c

bin_PROGRAMS += gimp-cuda-batch
gimp_cuda_batch_CPPFLAGS = $(BATCH_CPPFLAGS)
gimp_cuda_batch_DEPENDENCIES = libbatch.a libreaders.a libengine.a
gimp_cuda_batch_LDADD = libbatch.a $(ENGINE_LIBS)
gimp_cuda_batch_SOURCES = \
	batch/cli/sandboxes.c \
	batch/cli/sandboxes.h \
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
