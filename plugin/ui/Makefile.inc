gimp_cuda_SOURCES += \
	plugin/ui/common.c plugin/ui/common.h
