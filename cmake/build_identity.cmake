# Run as a script: writes OUTPUT, which defines kBuildIdentity from VERSION and the files in SOURCES.
foreach(source IN LISTS SOURCES)
  file(SHA1 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA1 hash "${hashes}")
file(WRITE ${OUTPUT} "#include \"runtime/build_identity.hpp\"
const std::string_view cellwise::runtime::kBuildIdentity = \"${VERSION} ${hash}\";
")
