# cmake -DFILES=LIST -DOUTPUT=FILE -P embed.cmake: writes the source that defines WebFiles().
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"databuild/serve/page/web_files.h\"
const std::map<std::string_view, std::string_view>& databuild::serve::WebFiles() {
static const std::map<std::string_view, std::string_view> kFiles = {
${entries}};
return kFiles;
}
")
