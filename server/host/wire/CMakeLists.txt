find_library(WSLAY wslay REQUIRED)
find_library(HTTP_PARSER http_parser REQUIRED)

# What the one port speaks. Bytes go in and bytes come out: nothing here touches a socket.
add_library(worldd_wire STATIC channel.c http.c origin.c sniff.c tls.c websocket.c)
target_include_directories(worldd_wire PUBLIC include)
target_link_libraries(worldd_wire PUBLIC worldd_protocol
                      PRIVATE ${WSLAY} ${HTTP_PARSER} PkgConfig::SSL PkgConfig::CRYPTO)
