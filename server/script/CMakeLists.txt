pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET GLOBAL luajit)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# LuaJIT's own table of the reasons for which it gives up compiling.
file(GLOB luajit_folders ${LUAJIT_PREFIX}/share/luajit-*/jit)
find_file(LUAJIT_VMDEF vmdef.lua PATHS ${luajit_folders} NO_DEFAULT_PATH REQUIRED)

file(GLOB runtime_lua CONFIGURE_DEPENDS lua/*.lua)
list(APPEND runtime_lua ${LUAJIT_VMDEF})
list(TRANSFORM runtime_lua REPLACE "^.*/(.*)\\.lua$" "\\1" OUTPUT_VARIABLE runtime_names)
worldd_embed(vm/embedded.h wd_embedded_lua "${runtime_names}" "${runtime_lua}")

add_library(worldd_script STATIC
  embedded.c
  game_files.c
  script.c
  game/callbacks.c
  game/declare.c
  game/journal.c
  game/loops.c
  game/methods.c
  game/profile.c
  game/operations.c
  game/prepared.c
  game/refs.c
  native/arguments.c
  native/calls.c
  native/chunks.c
  native/commands.c
  native/library.c
  native/messages.c
  native/modules.c
  native/operations.c
  native/searches.c
  native/systems.c
  native/visitors.c
  vm/budget.c
  vm/bytecode.c
  vm/call.c
  vm/concat.c
  vm/files.c
  vm/from_lua.c
  vm/fuel.c
  vm/globals.c
  vm/json.c
  vm/json_parser.c
  vm/lexer.c
  vm/natives.c
  vm/pattern.c
  vm/preempt.c
  vm/sites.c
  vm/stack.c
  vm/strings.c
  vm/to_lua.c
  vm/vm.c)
target_include_directories(worldd_script PUBLIC include PRIVATE .)
target_link_libraries(worldd_script PUBLIC worldd_game PRIVATE PkgConfig::LUAJIT PkgConfig::JANSSON PkgConfig::XXHASH m
                                                         ${CMAKE_DL_LIBS})

# Running a game's tests takes a whole engine, where the rest needs only its game layer.
add_library(worldd_script_testing STATIC testing/rig.c testing/runner.c)
target_include_directories(worldd_script_testing PRIVATE .)
target_link_libraries(worldd_script_testing PUBLIC worldd_script worldd_engine PRIVATE PkgConfig::LUAJIT)

# All that a native module needs.
install(DIRECTORY include/worldd TYPE INCLUDE COMPONENT module)
install(FILES ${WORLDD_ECS_HEADERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/worldd COMPONENT module)
