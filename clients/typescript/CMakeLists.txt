# Bundles the SDK for browsers as one ES module, which the daemon serves at /worldd.js.
find_program(WORLDD_ESBUILD esbuild REQUIRED)
find_program(WORLDD_NPM npm REQUIRED)

# Only the SDK's own dependencies are installed, and into the build folder.
set(workspace ${CMAKE_CURRENT_BINARY_DIR}/workspace)
set(manifests package.json package-lock.json clients/typescript/package.json)
foreach(manifest ${manifests})
  configure_file(${PROJECT_SOURCE_DIR}/${manifest} ${workspace}/${manifest} COPYONLY)
endforeach()
list(TRANSFORM manifests PREPEND ${workspace}/)
add_custom_command(
  OUTPUT installed.stamp
  COMMAND ${WORLDD_NPM} ci --prefix ${workspace} --omit=dev --ignore-scripts --prefer-offline
          --no-audit --no-fund --no-update-notifier --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed.stamp
  DEPENDS ${manifests}
  COMMENT "Installing the TypeScript SDK's dependencies"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS src/*.ts)
add_custom_command(
  OUTPUT worldd.js
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${workspace}/node_modules
          ${WORLDD_ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/browser.ts --bundle --format=esm
          --target=es2022 --minify --keep-names --log-level=warning --outfile=worldd.js
          "--banner:js=/*! worldd (MIT), with @msgpack/msgpack (ISC, Copyright 2019 The MessagePack Community) */"
  DEPENDS ${sources} ${CMAKE_CURRENT_BINARY_DIR}/installed.stamp
  COMMENT "Bundling the TypeScript SDK"
  VERBATIM)
add_custom_target(worldd_js DEPENDS worldd.js)
