# The plug-in looks for its catalogues in the folder "locale" beside its program.
LANGUAGES = de zh_CN

CATALOGUE = LC_MESSAGES/$(PACKAGE).mo
catalogues = $(LANGUAGES:%=locale/%/$(CATALOGUE))

locale/%/$(CATALOGUE): po/%.po
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(MSGFMT) --check --output-file=$@ $<

pluginlocaledir = $(plugindir)
nobase_pluginlocale_DATA = $(catalogues)
CLEANFILES += $(catalogues)
EXTRA_DIST += po/POTFILES po/catalogues.sh $(LANGUAGES:%=po/%.po)

INSTALL_USER += install-user-catalogues
install-user-catalogues: $(catalogues)
	for file in $(catalogues); do \
	  $(MKDIR_P) "$(USER_PLUGINDIR)/$${file%/*}" && \
	  $(INSTALL_DATA) $$file "$(USER_PLUGINDIR)/$$file" || exit; \
	done

update-po:
	$(SHELL) $(srcdir)/po/catalogues.sh update

.PHONY: update-po
