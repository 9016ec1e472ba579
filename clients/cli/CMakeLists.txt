# What `worldctl new` writes.
file(GLOB_RECURSE template CONFIGURE_DEPENDS template/*)
file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/server/script/definitions/*.lua)
string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/template/" "" names "${template};${definitions}")
string(REPLACE "${PROJECT_SOURCE_DIR}/server/script/" "" names "${names}")
worldd_embed(verbs/template.h wd_template_files "${names}" "${template};${definitions}")

pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(CLI_SQLITE REQUIRED IMPORTED_TARGET sqlite3)

# Layers, from the bottom up: reading what was typed, showing results, reaching a daemon, the verbs.
add_library(worldctl_core STATIC
  core/arguments.c core/data_search.c core/interrupt.c core/text_stream.c core/verb.c)
target_include_directories(worldctl_core PUBLIC . ../c/private)
target_link_libraries(worldctl_core PUBLIC worldd_client worldd_protocol)

add_library(worldctl_output STATIC
  output/display.c output/output_file.c output/progress.c output/report.c output/screen.c
  output/show.c output/show_page.c output/table.c output/terminal.c)
target_link_libraries(worldctl_output PUBLIC worldctl_core PRIVATE worldd_persistence m)

add_library(worldctl_remote STATIC remote/daemon.c remote/reply.c)
target_link_libraries(worldctl_remote PUBLIC worldctl_output worldd_persistence)

add_library(worldctl_verbs STATIC
  embedded.c
  bench/bot.c bench/histogram.c bench/load.c bench/monitor.c bench/placeholders.c bench/plan.c
  bench/results.c bench/verb.c
  codegen/codegen.c codegen/codegen_c.c codegen/codegen_ts.c
  shell/complete.c shell/editor.c shell/shell.c shell/words.c
  stores/backup.c stores/inspection.c stores/salvage.c stores/upload.c stores/verify.c
  transfer/columns.c transfer/diff.c transfer/difference.c transfer/export.c transfer/export_csv.c
  transfer/export_reader.c transfer/export_sqlite.c transfer/import.c transfer/record_file.c
  verbs/help.c verbs/method.c verbs/method_verbs.c verbs/new.c verbs/token.c verbs/verbs.c
  views/graph.c views/logs.c
  views/profile.c views/top.c views/tree.c views/watch.c)
target_link_libraries(worldctl_verbs
  PUBLIC worldctl_remote
  PRIVATE worldd_engine worldd_token PkgConfig::EDIT PkgConfig::CLI_SQLITE m)

add_executable(worldctl main.c)
target_link_libraries(worldctl PRIVATE worldctl_verbs)

add_executable(write_manual manual.c)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(write_manual PRIVATE ${PROJECT_SOURCE_DIR}/server/host/config)
target_link_libraries(write_manual PRIVATE worldctl_verbs worldd_config)
add_custom_command(OUTPUT worldctl.1 worldd.1 worldd.bash COMMAND write_manual DEPENDS write_manual)
add_custom_target(manual DEPENDS worldctl.1 worldd.1 worldd.bash)
add_dependencies(worldctl manual)

set(completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(TARGETS worldctl)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldctl.1 ${CMAKE_CURRENT_BINARY_DIR}/worldd.1
  DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES worldctl.bash DESTINATION ${completions} RENAME worldctl)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldd.bash DESTINATION ${completions} RENAME worldd)
