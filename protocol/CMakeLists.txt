# No imported target: CMake refuses the relative include folder in msgpack-c 6.0.1's .pc file.
pkg_search_module(MSGPACK REQUIRED msgpack-c msgpack)
find_path(MSGPACK_HEADERS msgpack.h HINTS ${MSGPACK_INCLUDEDIR} ${MSGPACK_PREFIX}/include REQUIRED)

# Messages and the method table: all that a client needs.
add_library(worldd_protocol STATIC frame.c limits.c message.c method_table.c methods.c object.c)
target_include_directories(worldd_protocol PUBLIC include)
target_include_directories(worldd_protocol SYSTEM PUBLIC ${MSGPACK_HEADERS})
target_link_libraries(worldd_protocol PUBLIC worldd_base ${MSGPACK_LINK_LIBRARIES})

# Typed values, for the daemon.
add_library(worldd_codec STATIC decode.c decode_any.c encode.c)
target_link_libraries(worldd_codec PUBLIC worldd_protocol worldd_ecs_schema)
