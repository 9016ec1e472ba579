# Bundles the inspector's script, which the daemon serves under /inspect/ beside public/.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.ts)
add_custom_command(
  OUTPUT inspector.js
  COMMAND ${WORLDD_ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/main.ts --bundle --format=esm
          --external:/worldd.js* --target=es2022 --minify --log-level=warning --outfile=inspector.js
  DEPENDS ${sources}
  COMMENT "Bundling the inspector"
  VERBATIM)
add_custom_target(worldd_inspector DEPENDS inspector.js)
