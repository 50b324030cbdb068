KERNEL_PARSE_SOURCES = \
	plugin/engine/kernel-brackets.c \
	plugin/engine/kernel-forms.h \
	plugin/engine/kernel-grid.c \
	plugin/engine/kernel-grid.h \
	plugin/engine/kernel-headed.c \
	plugin/engine/kernel-named.c \
	plugin/engine/kernel-parse.c \
	plugin/engine/kernel-scan.c \
	plugin/engine/kernel-scan.h \
	plugin/engine/kernel-table.c \
	plugin/engine/kernel-titles.c \
	plugin/engine/text-decode.c
