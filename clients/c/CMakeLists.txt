find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

# The archive has its own build of what it uses below it, so that it installs alone and can go into
# a shared library, such as a game engine's plug-in.
set(borrowed
  base/arena.c base/buffer.c base/error.c base/map.c base/memory.c base/slab.c base/string_map.c base/text.c
  protocol/frame.c protocol/message.c protocol/method_table.c protocol/methods.c protocol/object.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/)

# Each folder uses only those before it. data/ and core/ do no I/O and read no clock.
add_library(worldd_client STATIC
  ${borrowed}
  data/data_own.c data/data_read.c data/format.c data/json_form.c data/json_write.c data/lexer.c
  core/copies.c core/delta_packed.c core/delta_plain.c core/layout.c core/request_queue.c core/rows.c
  core/servers.c core/session.c
  transport/lookup.c transport/tcp.c transport/tls.c
  client.c)
add_library(worldd::client ALIAS worldd_client)
set_target_properties(worldd_client PROPERTIES OUTPUT_NAME worldd-client POSITION_INDEPENDENT_CODE ON)
target_include_directories(worldd_client PUBLIC include ${PROJECT_SOURCE_DIR}/base/include PRIVATE . private)
target_link_libraries(worldd_client PRIVATE worldd_protocol OpenSSL::SSL Threads::Threads m)

# Users need msgpack's library but not its headers, whose folder its own .pc file may get wrong.
list(JOIN MSGPACK_LDFLAGS " " pc_msgpack)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(worldd-client.pc.in worldd-client.pc @ONLY)
worldd_install_archive(worldd_client client ${CMAKE_CURRENT_SOURCE_DIR}/include/worldd/client.h)
install(FILES include/worldd/client.h ${WORLDD_ERROR_HEADER}
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/worldd COMPONENT client)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldd-client.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT client)
