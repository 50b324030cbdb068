gimp_cuda_SOURCES += \
	plugin/ui/listener.h \
	plugin/ui/canvas.c plugin/ui/canvas.h \
	plugin/ui/common.c plugin/ui/common.h \
	plugin/ui/filter-dialog.c plugin/ui/filter-dialog.h \
	plugin/ui/kernel-editor.c plugin/ui/kernel-editor.h \
	plugin/ui/kernel-files.c plugin/ui/kernel-files.h \
	plugin/ui/kernel-picture.c plugin/ui/kernel-picture.h \
	plugin/ui/last-values.c plugin/ui/last-values.h \
	plugin/ui/navigator.c plugin/ui/navigator.h \
	plugin/ui/number-grid.c plugin/ui/number-grid.h \
	plugin/ui/preset-bar.c plugin/ui/preset-bar.h \
	plugin/ui/preview.c plugin/ui/preview.h \
	plugin/ui/preview-render.c plugin/ui/preview-render.h \
	plugin/ui/preview-runner.c plugin/ui/preview-runner.h \
	plugin/ui/recipe-editor.c plugin/ui/recipe-editor.h \
	plugin/ui/snapshot.c plugin/ui/snapshot.h \
	plugin/ui/step-editor.c plugin/ui/step-editor.h \
	plugin/ui/widgets.c plugin/ui/widgets.h
EXTRA_DIST += tests/presets/last-used-v1.preset tests/presets/preset-v1.preset
EXTRA_DIST += docs/dialogs.md docs/images/dialog.png
