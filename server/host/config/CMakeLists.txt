# The daemon's settings, from flags, the environment and a file.
add_library(worldd_config STATIC address.c config.c config_file.c options.c)
target_include_directories(worldd_config PUBLIC include)
target_link_libraries(worldd_config PUBLIC worldd_protocol PRIVATE worldd_wire PkgConfig::JANSSON)
