# Libraries for LD_PRELOAD. They run before a sanitizer is ready, so they are built without one.
foreach(name disk memory)
  add_library(faulty_${name} MODULE preload/${name}.c preload/panel.c)
  set_target_properties(faulty_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} COMPILE_OPTIONS "" LINK_OPTIONS "")
  target_compile_options(faulty_${name} PRIVATE -Wall -Wextra -Wshadow -Werror)
endforeach()
