# What a connection must pass to reach a world. Nothing here touches a socket or an engine.
add_library(worldd_gate STATIC auth.c claims.c lobby.c)
target_include_directories(worldd_gate PUBLIC include)
target_link_libraries(worldd_gate PUBLIC worldd_token PRIVATE PkgConfig::CRYPTO)
