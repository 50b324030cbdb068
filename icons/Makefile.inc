# One icon for each menu entry, named like its procedure. Each is drawn on a 16-unit grid, on a dark
# tile that keeps it legible under every GIMP theme.
menu_icons = \
	icons/apply.svg \
	icons/clahe.svg \
	icons/color-matrix.svg \
	icons/convolve.svg \
	icons/deconvolve.svg \
	icons/denoise.svg \
	icons/desaturate.svg \
	icons/equalize.svg \
	icons/gaussian-blur.svg \
	icons/histogram.svg \
	icons/info.svg \
	icons/lens-blur.svg \
	icons/median.svg \
	icons/motion-blur.svg \
	icons/stretch.svg \
	icons/surface-blur.svg \
	icons/unsharp-mask.svg

menuicondir = $(plugindir)/icons
dist_menuicon_DATA = $(menu_icons)

INSTALL_USER += install-user-icons
install-user-icons:
	$(MKDIR_P) "$(USER_PLUGINDIR)/icons"
	for icon in $(menu_icons); do \
	  $(INSTALL_DATA) "$(srcdir)/$$icon" "$(USER_PLUGINDIR)/icons" || exit; \
	done
