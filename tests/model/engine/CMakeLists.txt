worldd_add_tests(engine_model worldd_seeded)

# A reload reads another edition of the game, each from a folder of its own.
foreach(edition RANGE 3)
  configure_file(world.lua editions/${edition}/world.lua COPYONLY)
  file(GENERATE OUTPUT editions/${edition}/edition.lua CONTENT "return ${edition}\n")
endforeach()
target_compile_definitions(test_engine_model PRIVATE EDITIONS="${CMAKE_CURRENT_BINARY_DIR}/editions")
