# How scripts/windows-libraries builds each of Debian's source packages. All are static, except
# those under the LGPL, which a user must be able to replace.
# shellcheck shell=bash disable=SC2034,SC2154,SC2164

# Each after what it needs.
runtime_packages=(zlib fmtlib xxhash utf8proc libzstd tomlplusplus icu openssl curl googletest)
program_packages=(
  cli11 nlohmann-json3 cpp-httplib sqlite3 onetbb re2 bzip2 lz4 xz-utils libarchive
  libpng1.6 libjpeg-turbo libdeflate libexif libwebp libstb astc-encoder lcms2 imath openexr
  freetype harfbuzz meshoptimizer tinyobjloader draco minizip assimp
  spirv-tools glslang shaderc spirv-cross
  libogg libvorbis flac opus libopusenc mpg123 libsndfile
  abseil protobuf grpc civetweb prometheus-cpp postgresql-15
)
# These need no source, only the package of scripts/setup that is named.
declare -A installed=(
  [zlib]=libz-mingw-w64-dev [tomlplusplus]=libtomlplusplus-dev [cli11]=libcli11-dev
  [nlohmann-json3]=nlohmann-json3-dev
)

recipe_zlib() {
  borrow /usr/"$host"/include/{zconf,zlib}.h
  cp "/usr/$host/lib/libz.a" "$prefix/lib"
  describe zlib "$(pkg-config --modversion "/usr/$host/lib/pkgconfig/zlib.pc")" -lz
}

recipe_fmtlib() { with_cmake -DFMT_{DOC,TEST}=OFF; }

recipe_xxhash() {
  archive xxhash "" xxhash.c
  borrow xxhash.h
  describe libxxhash "$(version)" -lxxhash
}

recipe_utf8proc() {
  with_cmake
  describe libutf8proc "$(version)" -lutf8proc -DUTF8PROC_STATIC
}

recipe_libzstd() {
  archive zstd -DZSTD_MULTITHREAD lib/{common,compress,decompress,dictBuilder}/*.c lib/decompress/*.S
  borrow lib/*.h
  describe libzstd "$(version)" -lzstd
}

recipe_tomlplusplus() {
  borrow /usr/include/toml++
  printf '#define TOML_IMPLEMENTATION\n#include <toml++/toml.h>\n' >toml.cpp
  archive tomlplusplus "-std=c++17 -DTOML_HEADER_ONLY=0 -I$prefix/include" toml.cpp
  describe tomlplusplus "$(version_on_linux tomlplusplus)" -ltomlplusplus -DTOML_HEADER_ONLY=0
}

# Only its converters between charsets.
recipe_icu() {
  local data
  cd source
  data=$(basename data/in/icudt*l.dat .dat)
  icupkg -l "data/in/$data.dat" | grep -v '\.cnv$\|^cnvalias' >unused.lst
  icupkg -r unused.lst "data/in/$data.dat" "$data.dat"
  printf '.section .rdata\n.balign 16\n.globl %s_dat\n%s_dat: .incbin "%s.dat"\n' \
    "${data%l}" "${data%l}" "$data" >data.s
  archive icuuc "-O1 -DU_COMMON_IMPLEMENTATION -DU_STATIC_IMPLEMENTATION -DUCONFIG_NO_FILE_IO=1
    -DUCONFIG_NO_BREAK_ITERATION=1 -DUCONFIG_NO_IDNA=1 -DUCONFIG_NO_SERVICE=1 -Icommon" \
    common/*.cpp data.s
  borrow common/unicode
  describe icu-uc "$(cd .. && version)" -licuuc -DU_STATIC_IMPLEMENTATION
}

# A path that is built in must be one that only an administrator can write.
recipe_openssl() {
  CC=gcc-posix ./Configure mingw64 "--cross-compile-prefix=$host-" "--prefix=$prefix" --libdir=lib \
    "--openssldir=C:/Program Files/Common Files/SSL" -O2 -w no-{shared,module,tests,dso,engine} \
    no-{autoload-config,legacy,comp,cms,cmp,ts,srp,ct,dtls,ssl3,ui-console} \
    no-{aria,bf,camellia,cast,idea,md4,mdc2,rc2,rc4,seed,sm2,sm3,sm4,whirlpool,ec2m}
  make -j "$(nproc)" build_libs
  make install_dev
}

recipe_curl() {
  with_cmake -DHTTP_ONLY=OFF -DBUILD_CURL_EXE=OFF -DCURL_USE_OPENSSL=ON -DENABLE_UNICODE=ON \
    -DCURL_USE_{LIBPSL,LIBSSH2}=OFF -DCURL_CA_{BUNDLE,PATH}=none -DPICKY_COMPILER=OFF \
    -DCURL_DISABLE_{DICT,FILE,FTP,GOPHER,IMAP,LDAP,MQTT,NTLM,POP3,RTSP,SMB,TELNET,TFTP}=ON \
    -DCMAKE_C_STANDARD_LIBRARIES="-lws2_32 -lcrypt32"
  describe libcurl "$(version)" "-lcurl -lssl -lcrypto -lz -lws2_32 -lcrypt32 -lbcrypt" \
    -DCURL_STATICLIB
}

recipe_googletest() { optimize=-O0 with_cmake; }

recipe_cli11() {
  borrow /usr/include/CLI
  mkdir -p "$prefix/share/cmake/CLI11"
  cp "$(dirname "$(dpkg -L libcli11-dev | grep CLI11Config.cmake)")"/* "$prefix/share/cmake/CLI11"
}

recipe_nlohmann_json3() {
  borrow /usr/include/nlohmann
  mkdir -p "$prefix/share/cmake"
  cp -r /usr/share/cmake/nlohmann_json "$prefix/share/cmake"
}

# Windows fails an accept when the client has given up, and the library would then stop listening.
recipe_cpp_httplib() {
  local features="-DCPPHTTPLIB_OPENSSL_SUPPORT -DCPPHTTPLIB_ZLIB_SUPPORT"
  grep -q 'errno == EMFILE' httplib.h
  sed -i 's/errno == EMFILE/svr_sock_ != INVALID_SOCKET/' httplib.h
  python3 ./split.py
  archive cpp-httplib "$features -I$prefix/include" out/httplib.cc
  borrow out/httplib.h
  describe cpp-httplib "$(version)" "-lcpp-httplib -lssl -lcrypto -lz -lws2_32 -lcrypt32" "$features"
}

# With Debian's limit on variables.
recipe_sqlite3() {
  ./configure --disable-tcl
  make sqlite3.c
  archive sqlite3 "-DSQLITE_MAX_VARIABLE_NUMBER=250000 -DSQLITE_USE_URI=1
    -DSQLITE_ENABLE_DBSTAT_VTAB" sqlite3.c
  borrow sqlite3.h
}

# It starts before the program does, and so must be the one to order a thread's end.
recipe_onetbb() {
  "$host-g++-posix" -c "$project/core/platform/windows/thread_end.cpp"
  with_cmake -DBUILD_SHARED_LIBS=ON -DTBB{_TEST,_STRICT,_ENABLE_IPO,MALLOC_BUILD}=OFF \
    -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON "-DCMAKE_SHARED_LINKER_FLAGS=$PWD/thread_end.o"
}

recipe_re2() {
  make REBUILD_TABLES=1 re2/{perl_groups,unicode_casefold,unicode_groups}.cc
  with_cmake -DRE2_BUILD_TESTING=OFF
  describe re2 "$(version)" -lre2
}

recipe_bzip2() {
  sed -i 's/^#ifdef _WIN32/#if 0/' bzlib.h
  archive bz2 "" {blocksort,huffman,crctable,randtable,compress,decompress,bzlib}.c
  borrow bzlib.h
}

recipe_lz4() {
  archive lz4 -DXXH_NAMESPACE=LZ4_ lib/*.c
  borrow lib/lz4{,hc,frame}.h
}

recipe_xz_utils() {
  only=liblzma with_cmake
  cp cross/liblzma.a "$prefix/lib"
  borrow src/liblzma/api/lzma{,.h}
}

recipe_libarchive() {
  with_configure --disable-{bsdtar,bsdcat,bsdcpio,acl,xattr,posix-regex-lib} \
    --without-{openssl,libb2,xml2,expat,iconv} "CPPFLAGS=-I$prefix/include -DLZMA_API_STATIC"
  describe libarchive "$(version)" "-larchive -lbz2 -llz4 -llzma -lzstd -lz -lbcrypt" \
    -DLIBARCHIVE_STATIC
}

recipe_libpng1_6() {
  with_cmake -DPNG_{SHARED,TESTS,EXECUTABLES}=OFF
  describe libpng "$(version)" "-lpng16 -lz"
}

recipe_libjpeg_turbo() {
  only=jpeg-static with_cmake -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DREQUIRE_SIMD=ON
  cp cross/libjpeg.a "$prefix/lib"
  borrow cross/jconfig.h j{error,morecfg,peglib}.h
  describe libjpeg "$(version)" -ljpeg
}

recipe_libdeflate() {
  archive deflate -I. lib/*.c lib/x86/*.c
  borrow libdeflate.h
  describe libdeflate "$(version)" -ldeflate
}

recipe_libexif() {
  autoreconf -fi
  with_configure --enable-shared --disable-{static,nls,docs}
}

recipe_libwebp() {
  with_cmake -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,WEBPMUX,EXTRAS}=OFF
}

recipe_libstb() {
  local part
  for part in image image_write rect_pack; do
    printf '#define STB_%s_IMPLEMENTATION\n#include "stb_%s.h"\n' "${part^^}" $part >$part.c
    borrow stb_$part.h
  done
  archive stb "" {image,image_write,rect_pack}.c
  describe stb 0.0 -lstb
}

# Its results are the same with any instructions.
recipe_astc_encoder() {
  archive astcenc "-std=c++14 -O3 -DNDEBUG -DASTCENC_SSE=20 -DASTCENC_NEON=0 -DASTCENC_SVE=0
    -DASTCENC_AVX=0 -DASTCENC_POPCNT=0 -DASTCENC_F16C=0" Source/astcenc_*.cpp
  borrow Source/astcenc.h
  mkdir -p "$prefix/lib/cmake/astcenc"
  cat >"$prefix/lib/cmake/astcenc/astcencConfig.cmake" <<END
set(astcenc_VERSION $(version))
add_library(astcenc::astcenc STATIC IMPORTED)
set_target_properties(astcenc::astcenc PROPERTIES IMPORTED_LOCATION "$prefix/lib/libastcenc.a")
END
}

recipe_lcms2() {
  archive lcms2 -Iinclude src/*.c
  borrow include/*.h
  describe lcms2 "$(version)" -llcms2
}

recipe_imath() { with_cmake -DIMATH_INSTALL_PKG_CONFIG=ON; }

recipe_openexr() {
  with_cmake -DOPENEXR_{BUILD_TOOLS,INSTALL_EXAMPLES}=OFF -DOPENEXR_INSTALL_PKG_CONFIG=ON \
    -DPRECOMPILE_TARGETS=OpenEXR "-DPRECOMPILE_HEADERS=iostream;sstream;map;vector;mutex;ImathBox.h"
}

# Its pkg-config file has the version that autotools give, as Debian's has.
recipe_freetype() { with_cmake -DFT_DISABLE_{BROTLI,BZIP2,HARFBUZZ}=ON; }

recipe_harfbuzz() {
  archive harfbuzz "-O1 -fno-exceptions -DHAVE_FREETYPE -DHAVE_FT_DONE_MM_VAR -DHAVE_FT_GET_TRANSFORM
    -DHAVE_FT_GET_VAR_BLEND_COORDINATES -DHAVE_FT_SET_VAR_BLEND_COORDINATES
    -I$prefix/include/freetype2 -Wa,-mbig-obj" src/harfbuzz.cc
  borrow src/hb*.h
  describe harfbuzz "$(version)" "-lharfbuzz $(pkg-config --static --libs freetype2)"
}

recipe_meshoptimizer() { with_cmake; }

recipe_tinyobjloader() { with_cmake; }

# Its library has the encoders too.
recipe_draco() {
  optimize=-O1 only=draco_static with_cmake -DCMAKE_UNITY_BUILD=ON
  cp cross/libdraco.a "$prefix/lib"
  (cd src && find draco -name '*.h' -exec cp --parents -t "$prefix/include" {} +)
  cp cross/draco/draco_features.h "$prefix/include/draco"
  describe draco "$(version)" -ldraco
}

recipe_minizip() {
  archive minizip "-I$prefix/include" ioapi.c unzip.c
  borrow ioapi.h unzip.h
  describe minizip "$(version)" "-lminizip -lz"
}

recipe_assimp() {
  borrow /usr/include/utf8cpp/*
  ln -sfT . "$prefix/include/stb"
  # Only its glTF reader uses Draco.
  sed -i '/^find_package(draco/d' code/CMakeLists.txt
  with_cmake -DASSIMP_BUILD_{TESTS,ASSIMP_TOOLS,ZLIB,ALL_IMPORTERS_BY_DEFAULT}=OFF \
    -DASSIMP_BUILD_{FBX,COLLADA}_IMPORTER=ON -DASSIMP_NO_EXPORT=ON -DASSIMP_WARNINGS_AS_ERRORS=OFF \
    -DPRECOMPILE_TARGETS=assimp \
    "-DPRECOMPILE_HEADERS=algorithm;functional;map;memory;sstream;vector;assimp/scene.h"
  describe assimp "$(sed -n 's/^Version: //p' cross/assimp.pc)" "-lassimp -lminizip -lz"
}

recipe_spirv_tools() {
  mkdir -p headers/include
  cp -r /usr/include/spirv headers/include
  optimize=-O1 only="SPIRV-Tools-opt spirv-tools-pkg-config" with_cmake -DSPIRV_WERROR=OFF \
    "-DSPIRV-Headers_SOURCE_DIR=$PWD/headers" -DSPIRV_SKIP_{TESTS,EXECUTABLES}=ON \
    "-DPRECOMPILE_TARGETS=SPIRV-Tools-opt;SPIRV-Tools-static" \
    -DPRECOMPILE_HEADERS=source/opt/ir_builder.h
  cp cross/source/{,opt/}libSPIRV-Tools*.a "$prefix/lib"
  cp cross/SPIRV-Tools.pc "$prefix/lib/pkgconfig"
  borrow include/spirv-tools /usr/include/spirv
}

recipe_glslang() {
  optimize=-O1 with_cmake -DENABLE_{GLSLANG_BINARIES,SPVREMAPPER,CTEST}=OFF
}

recipe_shaderc() {
  archive shaderc_combined "-O1 -std=c++17 -DENABLE_HLSL -Ilibshaderc/include
    -Ilibshaderc_util/include -I$prefix/include -I$prefix/include/glslang" libshaderc/src/shaderc.cc \
    libshaderc_util/src/{compiler,file_finder,io_shaderc,message,resources,shader_stage}.cc \
    libshaderc_util/src/{spirv_tools_wrapper,version_profile}.cc
  borrow libshaderc/include/shaderc
  describe shaderc_combined "$(version_on_linux shaderc_combined)" -lshaderc_combined
}

recipe_spirv_cross() {
  archive spirv-cross-core -O1 spirv_{cfg,cross,cross_parsed_ir,parser}.cpp
  mkdir -p "$prefix/include/spirv_cross"
  cp ./*.h ./*.hpp "$prefix/include/spirv_cross"
  describe spirv-cross-c-shared "$(version_on_linux spirv-cross-c-shared)" -lspirv-cross-core
}

recipe_libogg() { with_cmake -DINSTALL_DOCS=OFF; }

# With the flags of its autotools, as Debian's has, which change the samples that it decodes.
recipe_libvorbis() { optimize="-O2 -ffast-math" with_cmake; }

recipe_flac() {
  with_cmake -DBUILD_{CXXLIBS,PROGRAMS,EXAMPLES,DOCS}=OFF -DINSTALL_MANPAGES=OFF \
    -DWITH_{STACK_PROTECTOR,FORTIFY_SOURCE}=OFF
  describe flac "$(version)" "-lFLAC -logg" -DFLAC__NO_DLL
}

# These two checks would need libssp.
recipe_opus() {
  with_configure --disable-{doc,extra-programs,stack-protector} CPPFLAGS=-D_FORTIFY_SOURCE=0
}

recipe_libopusenc() {
  archive opusenc "-Iinclude -I$prefix/include/opus -DOUTSIDE_SPEEX -DFLOATING_POINT -DOPE_BUILD
    -DRANDOM_PREFIX=libopusenc -DRESAMPLE_FULL_SINC_TABLE -DPACKAGE_NAME=\"libopusenc\"
    -DPACKAGE_VERSION=\"$(version)\"" src/*.c
  cp include/opusenc.h "$prefix/include/opus"
  describe libopusenc "$(version)" "-lopusenc -lopus" "-I$prefix/include/opus"
}

recipe_mpg123() {
  configure --disable-{static,dependency-tracking} --with-audio=dummy
  make -j "$(nproc)" install
  rm "$prefix"/bin/lib{out,syn}123-0.dll
}

recipe_libsndfile() {
  with_cmake -DBUILD_SHARED_LIBS=ON -DBUILD_{PROGRAMS,EXAMPLES}=OFF -DENABLE_{MPEG,CPACK}=OFF \
    -DINSTALL_MANPAGES=OFF -DCMAKE_C_FLAGS=-DFLAC__NO_DLL
}

recipe_abseil() { optimize=-O1 with_cmake -DCMAKE_CXX_STANDARD=17 -DABSL_PROPAGATE_CXX_STD=ON; }

recipe_protobuf() {
  optimize=-O1 only=libprotobuf with_cmake -Dprotobuf_{BUILD_TESTS,BUILD_PROTOC_BINARIES}=OFF \
    -DPRECOMPILE_TARGETS=libprotobuf -DPRECOMPILE_HEADERS=google/protobuf/message.h
  cp cross/libprotobuf.a "$prefix/lib"
  (cd src && find google \( -name '*.h' -o -name '*.inc' \) \
    -exec cp --parents -t "$prefix/include" {} +)
}

# Without c-ares, as the programs use the system's resolver, and without xDS.
recipe_grpc() {
  mkdir -p third_party/{envoy-api,googleapis,opencensus-proto/src,xds}
  sed -i -E '/xds_certificate_provider|orca_load_report/!{/^  src\/core\/ext\/(.*\/)?(xds|rls|rbac|google_c2p|binder)\//d}
    /^  src\/core\/ext\/upb(defs)?-generated\/(envoy|udpa|opencensus|validate)\//d' CMakeLists.txt
  optimize="-O1 -DGRPC_ARES=0 -DGRPC_NO_XDS -DGRPC_NO_RLS -DGRPC_NO_BINDER" only=grpc++ with_cmake \
    -DgRPC_{ABSL,PROTOBUF,RE2,SSL,ZLIB}_PROVIDER=package -DgRPC_CARES_PROVIDER=none \
    -DProtobuf_PROTOC_LIBRARY=unused \
    -DgRPC_{BUILD_CODEGEN,INSTALL}=OFF -DCMAKE_CXX_STANDARD=17 "-DPRECOMPILE_TARGETS=grpc;grpc++" \
    "-DPRECOMPILE_HEADERS=src/core/lib/surface/channel.h;src/core/lib/transport/transport.h"
  # One archive, as their order is intricate, and Abseil's pkg-config files are wrong for MinGW.
  {
    echo "create $prefix/lib/libgrpc_whole.a"
    mv cross/libgrpc{++,pp}.a
    printf 'addlib %s\n' cross/lib{grpcpp,grpc,gpr,upb,address_sorting}.a "$prefix"/lib/libabsl_*.a
    echo save
  } | "$host-ar" -M
  borrow include/grpc{,pp}
  describe grpc++ "$(version)" "-lgrpc_whole -lre2 -lssl -lcrypto -lz -lws2_32 -lcrypt32 -ldbghelp
    -lbcrypt"
}

recipe_civetweb() {
  archive civetweb "-Iinclude -DNO_SSL -DNO_CGI -DNO_FILES -DUSE_IPV6 -DCIVETWEB_API=
    -DCIVETWEB_CXX_API=" src/{civetweb.c,CivetServer.cpp}
  borrow include/*.h
}

recipe_prometheus_cpp() {
  local part
  for part in core pull; do
    mkdir -p "$part/include/prometheus/detail"
    echo "#define PROMETHEUS_CPP_${part^^}_EXPORT" >"$part/include/prometheus/detail/${part}_export.h"
    borrow $part/include/prometheus
  done
  archive prometheus-cpp "-O1 -I$prefix/include -DHAVE_ZLIB -DCIVETWEB_API= -DCIVETWEB_CXX_API=" \
    core/src/{,detail/}*.cc pull/src/*.cc
  describe prometheus-cpp-pull "$(version)" "-lprometheus-cpp -lcivetweb -lz -lws2_32"
}

recipe_postgresql_15() {
  configure --with-openssl --without-{readline,zlib} ZIC=true LIBS="-lws2_32 -lcrypt32"
  make -C src/backend generated-headers
  make -C src/interfaces/libpq -j "$(nproc)" all-shared-lib
  cp src/interfaces/libpq/libpq.dll "$prefix/bin"
  cp src/interfaces/libpq/libpq.a "$prefix/lib"
  borrow src/interfaces/libpq/libpq-fe.h src/include/{postgres_ext,pg_config_ext,pg_config}.h
}
