# These are compiled once for each GIMP.
PLUGIN_FILES = \
	plugin/batch/batch-procedure.c \
	plugin/batch/convert.c \
	plugin/batch/convert.h \
	plugin/batch/direct-server.c \
	plugin/batch/direct-server.h \
	plugin/batch/file-procedures.h \
	plugin/batch/layers.c \
	plugin/batch/layers.h \
	plugin/batch/pages.c \
	plugin/batch/pages.h \
	plugin/batch/picture.c \
	plugin/batch/picture.h \
	plugin/batch/procedures.c \
	plugin/batch/procedures.h \
	plugin/batch/psd.c \
	plugin/batch/psd.h \
	plugin/batch/save.c \
	plugin/batch/save.h \
	plugin/batch/serve-procedure.c \
	plugin/batch/tags.c \
	plugin/batch/tags.h \
	plugin/batch/work.c \
	plugin/batch/work.h \
	plugin/common/apply.h \
	plugin/common/drawable.h \
	plugin/common/filter-procedures.c \
	plugin/common/histogram-procedures.c \
	plugin/common/histogram-state.c \
	plugin/common/histogram-state.h \
	plugin/common/host.c \
	plugin/common/host.h \
	plugin/common/image-pictures.c \
	plugin/common/image-pictures.h \
	plugin/common/info-procedure.c \
	plugin/common/item.c \
	plugin/common/item.h \
	plugin/common/kernel-values.c \
	plugin/common/kernel-values.h \
	plugin/common/last-values.c \
	plugin/common/last-values.h \
	plugin/common/layer-copy.c \
	plugin/common/layer-copy.h \
	plugin/common/libgimp.h \
	plugin/common/new-image.c \
	plugin/common/new-image.h \
	plugin/common/procedure.h \
	plugin/common/select-procedure.c \
	plugin/common/selection.c \
	plugin/common/selection.h \
	plugin/common/selector.c \
	plugin/common/selector.h \
	plugin/common/window-state.c \
	plugin/common/window-state.h \
	plugin/common/windows.h
WINDOW_FILES = \
	plugin/ui/windows/batch-form.c \
	plugin/ui/windows/batch-form.h \
	plugin/ui/windows/batch-preview.c \
	plugin/ui/windows/batch-preview.h \
	plugin/ui/windows/batch-process.c \
	plugin/ui/windows/batch-process.h \
	plugin/ui/windows/batch-window.c \
	plugin/ui/windows/batch-window.h \
	plugin/ui/preview/canvas.c \
	plugin/ui/preview/canvas.h \
	plugin/ui/widgets/device.c \
	plugin/ui/widgets/device.h \
	plugin/ui/widgets/dialog.c \
	plugin/ui/widgets/dialog.h \
	plugin/ui/windows/filter-dialog.c \
	plugin/ui/windows/filter-dialog.h \
	plugin/ui/widgets/folder-entry.c \
	plugin/ui/widgets/folder-entry.h \
	plugin/ui/windows/histogram-chooser.c \
	plugin/ui/windows/histogram-chooser.h \
	plugin/ui/windows/histogram-stats.c \
	plugin/ui/windows/histogram-stats.h \
	plugin/ui/windows/histogram-view.c \
	plugin/ui/windows/histogram-view.h \
	plugin/ui/windows/histogram-window.c \
	plugin/ui/windows/histogram-window.h \
	plugin/ui/editors/kernel-editor.c \
	plugin/ui/editors/kernel-editor.h \
	plugin/ui/editors/kernel-files.c \
	plugin/ui/editors/kernel-files.h \
	plugin/ui/editors/kernel-picture.c \
	plugin/ui/editors/kernel-picture.h \
	plugin/ui/widgets/listener.h \
	plugin/ui/widgets/main-thread.c \
	plugin/ui/widgets/main-thread.h \
	plugin/ui/module.c \
	plugin/ui/preview/magnified.c \
	plugin/ui/preview/magnified.h \
	plugin/ui/preview/monitor.c \
	plugin/ui/preview/monitor.h \
	plugin/ui/preview/navigator.c \
	plugin/ui/preview/navigator.h \
	plugin/ui/widgets/number-grid.c \
	plugin/ui/widgets/number-grid.h \
	plugin/ui/editors/picture-menu.c \
	plugin/ui/editors/picture-menu.h \
	plugin/ui/editors/preset-bar.c \
	plugin/ui/editors/preset-bar.h \
	plugin/ui/preview/preview-copy.c \
	plugin/ui/preview/preview-copy.h \
	plugin/ui/preview/preview-render.c \
	plugin/ui/preview/preview-render.h \
	plugin/ui/preview/preview-runner.c \
	plugin/ui/preview/preview-runner.h \
	plugin/ui/preview/preview.c \
	plugin/ui/preview/preview.h \
	plugin/ui/editors/recipe-editor.c \
	plugin/ui/editors/recipe-editor.h \
	plugin/ui/preview/snapshot.c \
	plugin/ui/preview/snapshot.h \
	plugin/ui/preview/object-canvas.c \
	plugin/ui/preview/object-canvas.h \
	plugin/ui/windows/model-dialog.c \
	plugin/ui/windows/model-dialog.h \
	plugin/ui/windows/select-window.c \
	plugin/ui/windows/select-window.h \
	plugin/ui/windows/status-selftest.c \
	plugin/ui/windows/status-selftest.h \
	plugin/ui/windows/status-window.c \
	plugin/ui/windows/status-window.h \
	plugin/ui/editors/step-editor.c \
	plugin/ui/editors/step-editor.h \
	plugin/ui/widgets/toolkit.h \
	plugin/ui/widgets/widgets.c \
	plugin/ui/widgets/widgets.h
PLUGIN_ARCHIVES = libbatch.a libicc.a libplot.a libreaders.a libengine.a

# Each GIMP has a program, which links neither CUDA nor GTK, and a module of windows that it loads
# for an interactive call. A library holds what the two share.
if HAVE_GIMP2
noinst_LIBRARIES += libplugin2.a
libplugin2_a_CPPFLAGS = $(AM_CPPFLAGS) $(GIMP2_CFLAGS) $(LCMS_CFLAGS)
libplugin2_a_SOURCES = $(PLUGIN_FILES) \
	plugin/gimp2/apply.c \
	plugin/gimp2/dispatch.c \
	plugin/gimp2/dispatch.h \
	plugin/gimp2/drawable.c \
	plugin/gimp2/file-procedures.c \
	plugin/gimp2/icons.c \
	plugin/gimp2/icons.h \
	plugin/gimp2/libgimp.c \
	plugin/gimp2/pipe.c \
	plugin/gimp2/pipe.h \
	plugin/gimp2/tiles.c \
	plugin/gimp2/tiles.h

plugin_PROGRAMS += gimp-cuda gimp-cuda-ui.so
gimp_cuda_CPPFLAGS = $(libplugin2_a_CPPFLAGS)
gimp_cuda_LDFLAGS = -Wl,--as-needed
gimp_cuda_DEPENDENCIES = libplugin2.a $(PLUGIN_ARCHIVES)
gimp_cuda_LDADD = $(gimp_cuda_DEPENDENCIES) $(ENGINE_LIBS) $(GIMP2_LIBS) $(LCMS_LIBS) -ldl
gimp_cuda_SOURCES = plugin/gimp2/main.c

gimp_cuda_ui_so_CPPFLAGS = $(libplugin2_a_CPPFLAGS)
gimp_cuda_ui_so_LDFLAGS = -shared -Wl,--no-undefined
gimp_cuda_ui_so_DEPENDENCIES = $(gimp_cuda_DEPENDENCIES)
gimp_cuda_ui_so_LDADD = $(gimp_cuda_LDADD)
gimp_cuda_ui_so_SOURCES = $(WINDOW_FILES) plugin/ui/widgets/toolkit-gtk2.c plugin/gimp2/ui-module.c
endif

if HAVE_GIMP3
noinst_LIBRARIES += libplugin3.a
libplugin3_a_CPPFLAGS = $(AM_CPPFLAGS) $(GIMP3_CFLAGS)
libplugin3_a_SOURCES = $(PLUGIN_FILES) plugin/gegl/failures.c plugin/gegl/formats.c \
	plugin/gimp3/apply.c \
	plugin/gimp3/dispatch.c \
	plugin/gimp3/dispatch.h \
	plugin/gimp3/drawable.c \
	plugin/gimp3/drawable.h \
	plugin/gimp3/file-procedures.c \
	plugin/gimp3/libgimp.c

plugin3_PROGRAMS = gimp3/gimp-cuda gimp3/gimp-cuda-ui.so
gimp3_gimp_cuda_CPPFLAGS = $(libplugin3_a_CPPFLAGS)
gimp3_gimp_cuda_LDFLAGS = -Wl,--as-needed
gimp3_gimp_cuda_DEPENDENCIES = libplugin3.a $(PLUGIN_ARCHIVES)
gimp3_gimp_cuda_LDADD = $(gimp3_gimp_cuda_DEPENDENCIES) $(ENGINE_LIBS) $(GIMP3_LIBS) $(LCMS_LIBS) -ldl
gimp3_gimp_cuda_SOURCES = plugin/gimp3/main.c

gimp3_gimp_cuda_ui_so_CPPFLAGS = $(libplugin3_a_CPPFLAGS)
gimp3_gimp_cuda_ui_so_LDFLAGS = -shared -Wl,--no-undefined
gimp3_gimp_cuda_ui_so_DEPENDENCIES = $(gimp3_gimp_cuda_DEPENDENCIES)
gimp3_gimp_cuda_ui_so_LDADD = $(gimp3_gimp_cuda_LDADD)
gimp3_gimp_cuda_ui_so_SOURCES = $(WINDOW_FILES) plugin/ui/widgets/toolkit-gtk3.c plugin/gimp3/ui-module.c

INSTALL_USER += install-user-gimp3
install-user-gimp3: install-user-programs
	$(MKDIR_P) "$(USER_PLUGIN3DIR)"
	for program in $(plugin3_PROGRAMS); do $(INSTALL_PROGRAM) $$program "$(USER_PLUGIN3DIR)" || exit; done
if HAVE_GIMP2
	$(call link_companions,$(USER_PLUGINDIR),$(USER_PLUGIN3DIR))

# With both GIMPs, what the two plug-ins share lies in 2.10's folder, and GIMP 3's has links to it.
COMPANIONS = $(filter-out gimp-cuda gimp-cuda-ui.so,$(plugin_PROGRAMS)) icons locale
link_companions = for name in $(COMPANIONS); do \
	  rm -rf "$(2)/$$name" && ln -sr "$(1)/$$name" "$(2)/$$name" || exit; \
	done

install-data-hook:
	$(call link_companions,$(DESTDIR)$(plugindir),$(DESTDIR)$(plugin3dir))
endif
endif

if HAVE_GEGL
# The operations. The module lies beside the worker and the catalogues, and GEGL's folder gets a
# link to it. GEGL would unload it between uses, threads and all.
plugin_PROGRAMS += gimp-cuda-gegl.so
gimp_cuda_gegl_so_CPPFLAGS = $(AM_CPPFLAGS) $(GEGL_CFLAGS)
gimp_cuda_gegl_so_LDFLAGS = -shared -Wl,--no-undefined,--as-needed,--exclude-libs=ALL,-z,nodelete
gimp_cuda_gegl_so_LDADD = $(ENGINE_WITHOUT_READERS) $(FFTW_LIBS) $(GLIB_LIBS) $(GEGL_LIBS) -lm -ldl
gimp_cuda_gegl_so_DEPENDENCIES = $(ENGINE_WITHOUT_READERS)
gimp_cuda_gegl_so_SOURCES = \
	plugin/gegl/blocks.c \
	plugin/gegl/blocks.h \
	plugin/gegl/buffers.c \
	plugin/gegl/buffers.h \
	plugin/gegl/engines.c \
	plugin/gegl/engines.h \
	plugin/gegl/failures.c \
	plugin/gegl/failures.h \
	plugin/gegl/flow.c \
	plugin/gegl/flow.h \
	plugin/gegl/formats.c \
	plugin/gegl/formats.h \
	plugin/gegl/keys.c \
	plugin/gegl/keys.h \
	plugin/gegl/module.c \
	plugin/gegl/operation.c \
	plugin/gegl/operation.h \
	plugin/gegl/properties.c \
	plugin/gegl/properties.h

install-exec-local:
	$(MKDIR_P) "$(DESTDIR)$(gegldir)"
	ln -sfr "$(DESTDIR)$(plugindir)/gimp-cuda-gegl.so" "$(DESTDIR)$(gegldir)/gimp-cuda.so"

uninstall-local:
	rm -f "$(DESTDIR)$(gegldir)/gimp-cuda.so"

USER_GEGLDIR = $${XDG_DATA_HOME:-$$HOME/.local/share}/gegl-0.4/plug-ins

INSTALL_USER += install-user-operations
install-user-operations: install-user-programs
	$(MKDIR_P) "$(USER_GEGLDIR)"
	ln -sfr "$(USER_PLUGINDIR)/gimp-cuda-gegl.so" "$(USER_GEGLDIR)/gimp-cuda.so"

UNINSTALL_USER += uninstall-user-operations
uninstall-user-operations:
	rm -f "$(USER_GEGLDIR)/gimp-cuda.so"
endif
