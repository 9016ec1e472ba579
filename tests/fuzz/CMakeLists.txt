# The scene serves tests of the engine too.
add_library(fuzz_scene STATIC fuzz.c packed.c scene.c)
target_compile_definitions(fuzz_scene PUBLIC FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(fuzz_scene PUBLIC . ../support ${PROJECT_SOURCE_DIR}/clients/c)
target_link_libraries(fuzz_scene PUBLIC worldd_script worldd_engine worldd_client)

file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_executable(fuzz choose.c mutate.c ${targets})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/server/script)
target_link_libraries(fuzz PRIVATE fuzz_scene worldd_persistence worldd_gate worldd_web worldctl_verbs
                                   PkgConfig::LUAJIT PkgConfig::CRYPTO)

if(WORLDD_FUZZ)
  target_sources(fuzz PRIVATE libfuzzer.c)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

# libfuzzer.c is compiled here too, so that it cannot rot.
add_library(fuzz_entries OBJECT libfuzzer.c)
target_link_libraries(fuzz_entries PRIVATE worldd_base)
target_sources(fuzz PRIVATE replay.c)
list(TRANSFORM targets REPLACE "^.*/(.*)\\.c$" "\\1")
foreach(target ${targets})
  add_test(NAME fuzz_${target} COMMAND fuzz --target=${target})
  set_tests_properties(fuzz_${target} PROPERTIES TIMEOUT 600)
endforeach()
