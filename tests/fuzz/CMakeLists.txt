file(GLOB targets CONFIGURE_DEPENDS targets/*.c)
add_executable(fuzz fuzz.c mutate.c packed.c scene.c ${targets})
target_compile_definitions(fuzz PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(fuzz PRIVATE . ../support ${PROJECT_SOURCE_DIR}/clients/c
                                        ${PROJECT_SOURCE_DIR}/server/script)
target_link_libraries(fuzz PRIVATE worldd_script worldd_persistence worldd_gate worldd_web worldctl_verbs
                                   PkgConfig::LUAJIT PkgConfig::CRYPTO)

if(WORLDD_FUZZ)
  target_sources(fuzz PRIVATE libfuzzer.c)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

# libfuzzer.c is compiled here too, so that it cannot rot.
add_library(fuzz_entries OBJECT libfuzzer.c)
target_link_libraries(fuzz_entries PRIVATE worldd_ecs_base)
target_sources(fuzz PRIVATE replay.c)
list(TRANSFORM targets REPLACE "^.*/(.*)\\.c$" "\\1")
foreach(target ${targets})
  add_test(NAME fuzz_${target} COMMAND fuzz --target=${target})
  set_tests_properties(fuzz_${target} PROPERTIES TIMEOUT 600)
endforeach()
