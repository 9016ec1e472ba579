worldd_add_tests(sim worldd_engine)
