# JSON Web Tokens, for the daemon and for `worldctl token`.
add_library(worldd_token STATIC base64url.c key.c key_file.c public_text.c token.c)
target_include_directories(worldd_token PUBLIC include)
target_link_libraries(worldd_token PUBLIC worldd_protocol PkgConfig::JANSSON PRIVATE PkgConfig::CRYPTO)
