# Run as a script: writes OUTPUT, which defines web_sources() from the files in SOURCES.
foreach(source IN LISTS SOURCES)
  file(READ ${source} text)
  cmake_path(GET source FILENAME name)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cellwise/web_sources.hpp\"
const std::map<std::string_view, std::string_view>& cellwise::command::web_sources() {
  static const std::map<std::string_view, std::string_view> files{${entries}};
  return files;
}
")
