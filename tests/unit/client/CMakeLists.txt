worldd_add_tests(client worldd_client worldd_protocol m)
target_include_directories(test_client PRIVATE
  ${PROJECT_SOURCE_DIR}/clients/c ${PROJECT_SOURCE_DIR}/clients/c/private)
