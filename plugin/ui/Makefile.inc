# The windows, as a module that the plug-in loads when it needs one.
plugin_PROGRAMS += gimp-cuda-ui.so
gimp_cuda_ui_so_CFLAGS = $(AM_CFLAGS) $(GIMP_CFLAGS) -fPIC
gimp_cuda_ui_so_LDFLAGS = -shared
gimp_cuda_ui_so_LDADD = $(GIMP_LIBS) $(GLIB_LIBS) -lm
gimp_cuda_ui_so_SOURCES = \
	plugin/ui/canvas.c \
	plugin/ui/canvas.h \
	plugin/ui/device.c \
	plugin/ui/device.h \
	plugin/ui/dialog.c \
	plugin/ui/dialog.h \
	plugin/ui/filter-dialog.c \
	plugin/ui/filter-dialog.h \
	plugin/ui/histogram-chooser.c \
	plugin/ui/histogram-chooser.h \
	plugin/ui/histogram-stats.c \
	plugin/ui/histogram-stats.h \
	plugin/ui/histogram-view.c \
	plugin/ui/histogram-view.h \
	plugin/ui/histogram-window.c \
	plugin/ui/histogram-window.h \
	plugin/ui/kernel-editor.c \
	plugin/ui/kernel-editor.h \
	plugin/ui/kernel-files.c \
	plugin/ui/kernel-files.h \
	plugin/ui/kernel-picture.c \
	plugin/ui/kernel-picture.h \
	plugin/ui/listener.h \
	plugin/ui/module.c \
	plugin/ui/navigator.c \
	plugin/ui/navigator.h \
	plugin/ui/number-grid.c \
	plugin/ui/number-grid.h \
	plugin/ui/preset-bar.c \
	plugin/ui/preset-bar.h \
	plugin/ui/preview-render.c \
	plugin/ui/preview-render.h \
	plugin/ui/preview-runner.c \
	plugin/ui/preview-runner.h \
	plugin/ui/preview.c \
	plugin/ui/preview.h \
	plugin/ui/recipe-editor.c \
	plugin/ui/recipe-editor.h \
	plugin/ui/snapshot.c \
	plugin/ui/snapshot.h \
	plugin/ui/status-selftest.c \
	plugin/ui/status-selftest.h \
	plugin/ui/status-window.c \
	plugin/ui/status-window.h \
	plugin/ui/step-editor.c \
	plugin/ui/step-editor.h \
	plugin/ui/widgets.c \
	plugin/ui/widgets.h
