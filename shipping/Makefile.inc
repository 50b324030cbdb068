# The ways to the plug-in that need no CUDA Toolkit. See docs/install.md.
EXTRA_DIST += shipping/choose-cuda.sh shipping/fetch_cuda.py shipping/make-bundle \
	shipping/bundle/README shipping/bundle/gimp-cuda-appimage shipping/bundle/install.sh \
	shipping/bundle/org.gimp.GIMP.Plugin.Cuda.yml

# It is configured apart, from a copy of the sources, since these may be configured in place.
bundle: distdir
	+$(srcdir)/shipping/make-bundle $(distdir) bundle $(distdir)-x86_64.tar.xz
	rm -rf $(distdir)

distclean-local:
	rm -rf bundle toolkit

.PHONY: bundle
