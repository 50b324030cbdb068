# The histogram, GPU Status and the menu icons.
gimp_cuda_SOURCES += \
	plugin/histogram-export.c \
	plugin/histogram-export.h \
	plugin/histogram-plot.c \
	plugin/histogram-plot.h \
	plugin/histogram-procedures.c \
	plugin/icons.c \
	plugin/icons.h \
	plugin/info-procedure.c \
	plugin/ui/histogram-chooser.c \
	plugin/ui/histogram-chooser.h \
	plugin/ui/histogram-state.c \
	plugin/ui/histogram-state.h \
	plugin/ui/histogram-stats.c \
	plugin/ui/histogram-stats.h \
	plugin/ui/histogram-view.c \
	plugin/ui/histogram-view.h \
	plugin/ui/histogram-window.c \
	plugin/ui/histogram-window.h \
	plugin/ui/status-selftest.c \
	plugin/ui/status-selftest.h \
	plugin/ui/status-window.c \
	plugin/ui/status-window.h
