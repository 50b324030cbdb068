#!/bin/sh
# Keeps POTFILES and the catalogues in step with the sources.
#   catalogues.sh update   rewrites them
#   catalogues.sh new LL   starts po/LL.po
#   catalogues.sh check    fails if one is stale, incomplete or fuzzy
set -eu
export LC_ALL=C
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

extract() {
  xgettext --language=C --from-code=UTF-8 --add-comments=Translators: --package-name=gimp-cuda \
    --keyword=_ --keyword=N_ --keyword=C_:1c,2 --keyword=NC_:1c,2 --keyword=g_dngettext:2,3 \
    --flag=_:1:pass-c-format --flag=N_:1:pass-c-format --flag=g_strdup_printf:1:c-format "$@"
}

find batch cuda engine icc plot plugin readers -type f \( -name '*.[ch]' -o -name '*.cc' -o -name '*.cu' -o -name '*.cuh' \) | sort >"$work/all"
extract --files-from="$work/all" --add-location=file --output=- |
  sed -n 's/^#: //p' | tr ' ' '\n' | sort -u >"$work/POTFILES"
# Without locations or a date, a catalogue changes only when a string does.
extract --files-from="$work/POTFILES" --no-location --output=- |
  sed '/^"POT-Creation-Date:/d' >"$work/template.pot"

update() {
  cp "$work/POTFILES" po/POTFILES
  for catalogue in po/*.po; do
    msgmerge --quiet --previous --no-location --output-file="$work/merged.po" \
      "$catalogue" "$work/template.pot"
    msgattrib --no-obsolete --output-file="$catalogue" "$work/merged.po"
    msgfmt --statistics --verbose --output-file=/dev/null "$catalogue"
  done
}

status=0
stale() {
  echo "$1. Run \"make update-po\" and see docs/translating.md." >&2
  status=1
}

check() {
  diff po/POTFILES "$work/POTFILES" >&2 || stale "po/POTFILES is stale"
  for catalogue in po/*.po; do
    msgfmt --check --output-file=/dev/null "$catalogue" || stale "$catalogue is faulty"
    msgcmp --no-fuzzy-matching "$catalogue" "$work/template.pot" ||
      stale "$catalogue lacks translations, or has fuzzy ones"
    msgcmp --no-fuzzy-matching --use-untranslated "$work/template.pot" "$catalogue" \
      2>/dev/null || stale "$catalogue has strings that the sources no longer use"
  done
}

case ${1-} in
update) update ;;
check) check ;;
new)
  [ ! -e "po/${2:?name a language}.po" ] || { echo "po/$2.po exists." >&2 && exit 1; }
  msginit --no-translator --locale="$2.UTF-8" --input="$work/template.pot" --output="po/$2.po"
  ;;
*)
  echo "Usage: $0 update | check | new LANGUAGE" >&2
  status=2
  ;;
esac
exit $status
