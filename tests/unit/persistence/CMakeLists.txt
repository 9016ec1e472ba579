worldd_add_tests(persistence worldd_persistence PkgConfig::SQLITE)
