# The histogram, GPU Status and the menu icons.
gimp_cuda_SOURCES += \
	plugin/histogram-export.c \
	plugin/histogram-export.h \
	plugin/histogram-procedures.c \
	plugin/icons.c \
	plugin/icons.h \
	plugin/info-procedure.c
