# cmake -DFILES=LIST -DOUTPUT=FILE -P embed.cmake: writes the source that defines WebFiles().
file(WRITE ${OUTPUT} "#include \"databuild/serve/page/web_files.h\"
const std::map<std::string_view, std::string_view>& databuild::serve::WebFiles() {
using namespace std::string_view_literals;
static const std::map<std::string_view, std::string_view> kFiles = {
")
foreach(path IN LISTS FILES)
  string(REGEX REPLACE ".*/(web|node_modules)/" "" name ${path})
  file(READ ${path} text)
  # A browser finds a package by name only through an import map, which is an inline script.
  string(REGEX REPLACE "from (['\"])three/addons/" "from \\1/page/three/examples/jsm/" text "${text}")
  string(REGEX REPLACE "from ['\"]three['\"]" "from '/page/three/build/three.module.js'" text "${text}")
  file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(APPEND ${OUTPUT} "};
return kFiles;
}
")
