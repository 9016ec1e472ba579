# Files that every daemon serves, ahead of the game's own: a URL path, then the file, for each.
set(builtin_files /worldd.js ${PROJECT_BINARY_DIR}/clients/typescript/worldd.js
    /inspect/inspector.js ${PROJECT_BINARY_DIR}/clients/inspector/inspector.js)
foreach(name index.html inspector.css icon.svg)
  list(APPEND builtin_files /inspect/${name} ${PROJECT_SOURCE_DIR}/clients/inspector/public/${name})
endforeach()

# The assembler includes the files, so nothing is converted at build time.
set(rows "")
set(embedded "")
while(builtin_files)
  list(POP_FRONT builtin_files url file)
  string(MAKE_C_IDENTIFIER "wd_builtin${url}" symbol)
  string(APPEND rows " X(${symbol}, \"${url}\", \"${file}\")")
  list(APPEND embedded ${file})
endwhile()
file(CONFIGURE OUTPUT builtin_list.h CONTENT "#define WD_BUILTIN_LIST(X)${rows}\n")
set_source_files_properties(builtin_files.c PROPERTIES OBJECT_DEPENDS "${embedded}")

# The daemon's answers to HTTP. Nothing here touches a socket or an engine.
add_library(worldd_web STATIC builtin_files.c exchange.c media_type.c public_file.c routes.c)
target_include_directories(worldd_web PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(worldd_web PUBLIC worldd_wire PRIVATE PkgConfig::XXHASH)
add_dependencies(worldd_web worldd_js worldd_inspector)
