worldd_add_tests(engine fuzz_scene worldd_persistence)
target_sources(test_engine PRIVATE ../../sim/sim.c)
target_include_directories(test_engine PRIVATE ../../sim ${PROJECT_SOURCE_DIR}/server/engine)
