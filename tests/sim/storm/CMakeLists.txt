worldd_add_tests(storm worldd_seeded)
target_compile_definitions(test_storm PRIVATE GAME="${CMAKE_CURRENT_SOURCE_DIR}/game")
