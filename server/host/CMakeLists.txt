pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)
pkg_check_modules(SSL REQUIRED IMPORTED_TARGET GLOBAL libssl)

add_subdirectory(token)
add_subdirectory(wire)
