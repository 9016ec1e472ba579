find_library(WSLAY wslay REQUIRED)

# What the one port speaks. Bytes go in and bytes come out: nothing here touches a socket.
add_library(worldd_wire STATIC
  channel.c http_request.c http_response.c origin.c sniff.c tls.c websocket.c)
target_include_directories(worldd_wire PUBLIC include)
target_link_libraries(worldd_wire PUBLIC worldd_protocol
                      PRIVATE ${WSLAY} PkgConfig::SSL PkgConfig::CRYPTO)

# Debian 12 has only llhttp's retired forerunner.
pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp>=9.1)
if(LLHTTP_FOUND)
  target_compile_definitions(worldd_wire PRIVATE WORLDD_LLHTTP)
  target_link_libraries(worldd_wire PRIVATE PkgConfig::LLHTTP)
else()
  find_library(HTTP_PARSER http_parser REQUIRED)
  target_link_libraries(worldd_wire PRIVATE ${HTTP_PARSER})
endif()
