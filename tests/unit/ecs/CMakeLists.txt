worldd_add_tests(ecs worldd_ecs_world)
target_include_directories(test_ecs PRIVATE ../..)

add_test(NAME ecs_portable COMMAND test_ecs)
set_tests_properties(ecs_portable PROPERTIES ENVIRONMENT
                                             "ASAN_OPTIONS=abort_on_error=1;WORLDD_TEST_PORTABLE=1")
