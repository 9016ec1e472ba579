pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB sources CONFIGURE_DEPENDS core/*.c game/*.c methods/*.c replication/*.c requests/*.c worlds/*.c)
add_library(worldd_engine STATIC ${sources})
target_include_directories(worldd_engine PUBLIC include PRIVATE .)
target_link_libraries(worldd_engine PUBLIC worldd_codec worldd_ecs_world PRIVATE PkgConfig::XXHASH)
