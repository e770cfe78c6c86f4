#!/usr/bin/env bash
# Installs DataBuild in a temporary folder, and builds the installed example with that copy.
# Usage: install_test.sh prefix|tgz|deb SOURCE_FOLDER BUILD_FOLDER
set -euo pipefail
form=$1 source=$2 build=$3

fail() {
  echo "$form: $*" >&2
  exit 1
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case $form in
  prefix)
    cmake --install "$build" --prefix "$work/unpacked"
    ;;
  tgz)
    cpack --config "$build/CPackConfig.cmake" -G TGZ -B "$work"
    mkdir unpacked
    tar -xzf databuild-*.tar.gz -C unpacked --strip-components 1
    ;;
  deb)
    cpack --config "$build/CPackConfig.cmake" -G DEB -B "$work"
    depends=$(dpkg-deb --field databuild_*.deb Depends)
    for library in libastcenc libsqlite3 libtbb; do
      [[ $depends == *"$library"* ]] || fail "$library is not in Depends: $depends"
    done
    dpkg-deb --extract databuild_*.deb root
    mv root/usr unpacked
    ;;
  *) fail "unknown form" ;;
esac

# Nothing may depend on where it was installed, either.
mv unpacked "moved here"
program="$work/moved here/bin/databuild"
doc="$work/moved here/share/doc/databuild"

libraries=$(ldd "$program")
[[ $libraries != *"$source/"* && $libraries != *"$build/"* ]] || fail "it loads: $libraries"
if [[ $form == tgz ]]; then
  # Whatever it loads besides the C and C++ libraries is its own.
  LD_DEBUG=libs "$program" farm status --remote grpc://127.0.0.1:1 2>loaded || true
  grep -q 'calling init: .*/bundled/libgrpc++' loaded || fail "it loads no gRPC of its own"
  ! grep 'calling init: /\(usr/\)\?lib' loaded |
    grep -Ev '/(ld-linux|lib(c|m|resolv|gcc_s|stdc\+\+)\.so)' || fail "it needs those"
fi
for file in LICENSE docs/types/texture.md \
  third-party/{glslang-dev,libshaderc-dev,spirv-tools,three,Apache-2.0}.txt; do
  [[ -s $doc/$file ]] || fail "$file was not installed"
done
grep -q sourcepull "$work/moved here/share/man/man1/databuild.1" || fail "there is no man page"
for file in bash-completion/completions/databuild zsh/site-functions/_databuild \
  fish/vendor_completions.d/databuild.fish; do
  [[ -s "$work/moved here/share/$file" ]] || fail "$file was not installed"
done
[[ ! -e $doc/examples/demo/.databuild ]] || fail "the example's build state was installed"

# build_demo PROGRAM PROJECT NAME writes NAME.json, the report, and NAME.list, the manifests.
build_demo() {
  cp -r "$2" "$3"
  rm -rf "$3/.databuild"
  "$1" -C "$3" --sourcepull --compile all --targetplatform all --strict --frozen --json >"$3.json"
  for target in desktop mobile; do
    "$1" -C "$3" manifest list --targetplatform "$target" --json
  done >"$3.list"
}

build_demo "$program" "$doc/examples/demo" installed
build_demo "$build/bin/databuild" "$source/examples/demo" built
diff built.list installed.list || fail "its manifests differ from those of the program in the build"
grep -Eq '"diagnostics": ?\[\]' installed.json || fail "diagnostics: $(<installed.json)"
for type in Material Model Raw Shader Sound Strings Texture; do
  grep -Eq "\"type\": ?\"$type\"" installed.list || fail "the example has no $type"
done

# A game in C loads through the runtime library, which brings none of the tool's own libraries.
library=$(find "$work/moved here" -name libdatabuild_client.so)
libraries=$(ldd "$library" | cut -d' ' -f1)
! grep -Ei 'grpc|protobuf|sqlite|tbb|astc|squish|png|jpeg|meshopt|shaderc|opus|vorbis|sndfile|mpg123' \
  <<<"$libraries" || fail "the runtime library links those"
! nm -D --defined-only "$library" | grep -v ' databuild_' || fail "the runtime library exports those"
"$program" -C installed sync "$work/synced"
"$program" -C installed cat textures/heart.png >heart.ktx2
flags=$(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs databuild-client)
# pkg-config escapes the space in the folder's name for a shell.
eval "cc -std=c99 -pedantic -Wall -Wextra -Werror \"\$source/tests/install/game/game.c\" $flags -o game"
LD_LIBRARY_PATH=${library%/*} ./game synced textures/heart.png | cmp - heart.ktx2
cmake -S "$source/tests/install/game" -B c_game -G Ninja -DCMAKE_PREFIX_PATH="$work/moved here"
cmake --build c_game
c_game/game synced Textures/Heart.png | cmp - heart.ktx2

# The example's plug-in and a game, built outside the checkout against this copy.
[[ $form == tgz ]] || exit 0
cp -r "$doc/examples/armory" armory
for part in plugin game; do
  cmake -S "armory/$part" -B "armory/$part/build" -G Ninja -DCMAKE_PREFIX_PATH="$work/moved here"
  cmake --build "armory/$part/build"
done
cmake -S "$doc/examples/viewer" -B viewer -G Ninja -DCMAKE_PREFIX_PATH="$work/moved here"
cmake --build viewer
"$program" -C armory --sourcepull --compile all --strict
"$program" -C armory cat weapons/rapier.weapon.json >rapier.sb
said=$(armory/game/build/show_weapon rapier.sb)
[[ $said == "Rapier: 40 damage a second" ]] || fail "the game said: $said"
"$program" -C armory --bundle --out dist
said=$(armory/game/build/list_bundle armory/dist/*/main.bundle)
[[ $said == *"weapons/rapier.weapon.json: $(stat -c %s rapier.sb) bytes"* ]] ||
  fail "the game listed: $said"
