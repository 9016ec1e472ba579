pkg_check_modules(TEST_LIBPQ REQUIRED IMPORTED_TARGET libpq)
worldd_add_tests(persistence worldd_persistence PkgConfig::SQLITE PkgConfig::TEST_LIBPQ)

# The same tests again, with a database in place of the folder.
add_test(NAME persistence_postgres
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/private-postgres with $<TARGET_FILE:test_persistence>)
set_tests_properties(persistence_postgres PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
