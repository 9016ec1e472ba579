find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

# The archive holds the protocol's and the base's objects too, so that it installs alone.
add_library(worldd_client STATIC
  address.c client.c connection.c data_own.c data_read.c delta_packed.c delta_plain.c format.c
  inbox.c json_form.c json_write.c layout.c lexer.c link.c requests.c rows.c subscriptions.c tls.c
  $<TARGET_OBJECTS:worldd_protocol> $<TARGET_OBJECTS:worldd_base>)
add_library(worldd::client ALIAS worldd_client)
set_target_properties(worldd_client PROPERTIES OUTPUT_NAME worldd-client)
target_include_directories(worldd_client PUBLIC include ${PROJECT_SOURCE_DIR}/ecs/include)
target_link_libraries(worldd_client PRIVATE worldd_protocol OpenSSL::SSL Threads::Threads m)

pkg_search_module(PC_MSGPACK REQUIRED msgpack-c msgpack)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(worldd-client.pc.in worldd-client.pc @ONLY)
install(TARGETS worldd_client COMPONENT client)
install(FILES include/worldd/client.h ${PROJECT_SOURCE_DIR}/ecs/include/worldd/error.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/worldd COMPONENT client)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldd-client.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT client)
