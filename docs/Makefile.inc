EXTRA_DIST += docs/histogram.md docs/translating.md
