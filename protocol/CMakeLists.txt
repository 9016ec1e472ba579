pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)

# Messages and the method table: all that a client needs.
add_library(worldd_protocol STATIC frame.c limits.c message.c methods.c object.c)
target_include_directories(worldd_protocol PUBLIC include)
target_link_libraries(worldd_protocol PUBLIC worldd_ecs_base PkgConfig::MSGPACK)

# Typed values, for the daemon.
add_library(worldd_codec STATIC decode.c decode_any.c encode.c)
target_link_libraries(worldd_codec PUBLIC worldd_protocol worldd_ecs_schema)
