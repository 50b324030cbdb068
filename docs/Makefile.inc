# The filter reference is made from the descriptors, and a test fails when it is stale.
check_PROGRAMS += docs/make-reference
docs_make_reference_LDADD = $(ENGINE_LIBS)

RUN_WITH_SUPPORT = $(TEST_ENV) PYTHONPATH=$(srcdir)/tests/support $(PYTHON) -B

# All that is made from the descriptors: the reference, new signatures and missing pictures.
update-docs: all
	$(MAKE) $(AM_MAKEFLAGS) docs/make-reference $(check_PROGRAMS)
	docs/make-reference >$(srcdir)/docs/filters.md
	$(RUN_WITH_SUPPORT) $(srcdir)/tests/gimp/test_promises.py
	$(RUN_WITH_SUPPORT) $(srcdir)/docs/make_pictures.py

update-chart:
	$(RUN_WITH_SUPPORT) $(srcdir)/docs/make_chart.py

update-comparison: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
	$(TEST_ENV) PYTHONPATH=$(srcdir)/tests/support:$(srcdir)/tests/bench $(PYTHON) -B \
	  $(srcdir)/docs/make_comparison.py

.PHONY: update-docs update-chart update-comparison
EXTRA_DIST += $(wildcard $(addprefix $(srcdir)/docs/,*.md *.py bench/* images/*))
