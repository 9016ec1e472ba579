pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# One Criterion program from every C file in the calling folder. Give all its suites one timeout:
# Criterion leaks when a later test has the earlier deadline.
function(worldd_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${ARGN} PkgConfig::CRITERION)
  add_test(NAME ${name} COMMAND test_${name})
  # Without this a leak is reported, but the test still passes.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
