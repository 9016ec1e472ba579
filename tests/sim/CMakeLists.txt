worldd_add_tests(sim worldd_engine)
add_subdirectory(storm)
add_subdirectory(upgrade)
