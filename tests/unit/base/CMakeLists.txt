worldd_add_tests(base worldd_base)
target_include_directories(test_base PRIVATE ../..)
