# Makes the bundle that it lies in an extension of the Flatpak GIMP 3. See manual/docs/install.md.
id: org.gimp.GIMP.Plugin.Cuda
branch: '3'
runtime: org.gimp.GIMP
runtime-version: stable
# Nothing is compiled, so any SDK will do.
sdk: org.freedesktop.Sdk//25.08
build-extension: true
appstream-compose: false
separate-locales: false
build-options:
  prefix: /app/extensions/Cuda
  no-debuginfo: true
modules:
  - name: gimp-cuda
    buildsystem: simple
    build-commands:
      # No folder may be called "lib": GIMP would take its libraries for its own.
      - cp -a programs libraries licences gimp3 "$FLATPAK_DEST"
      - mkdir -p "$FLATPAK_DEST/plug-ins/gimp-cuda"
      - ln -s -t "$FLATPAK_DEST/plug-ins/gimp-cuda" "$FLATPAK_DEST"/gimp3/*
    sources:
      - type: dir
        path: .
