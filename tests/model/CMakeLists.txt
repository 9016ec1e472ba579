worldd_add_tests(model worldd_ecs_world)
target_include_directories(test_model PRIVATE ..)
add_subdirectory(engine)
