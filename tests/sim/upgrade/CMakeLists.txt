worldd_add_tests(upgrade worldd_seeded)

# One game in four editions.
foreach(edition RANGE 1 4)
  configure_file(world.lua editions/${edition}/world.lua COPYONLY)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/editions/${edition}/edition.lua "return ${edition}\n")
endforeach()
target_compile_definitions(test_upgrade PRIVATE EDITIONS="${CMAKE_CURRENT_BINARY_DIR}/editions")
