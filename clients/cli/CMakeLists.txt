# What `worldctl new` writes.
file(GLOB_RECURSE template CONFIGURE_DEPENDS template/*)
file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/server/script/definitions/*.lua)
string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/template/" "" names "${template};${definitions}")
string(REPLACE "${PROJECT_SOURCE_DIR}/server/script/" "" names "${names}")
worldd_embed(template.h wd_template_files "${names}" "${template};${definitions}")

add_executable(worldctl
  embedded.c
  codegen.c codegen_c.c codegen_ts.c command_line.c daemon.c display.c help.c main.c method.c
  method_args.c new.c parameters.c report.c show.c show_page.c table.c token.c typed.c verbs.c watch.c)
target_include_directories(worldctl PRIVATE .)
target_link_libraries(worldctl PRIVATE worldd_client worldd_protocol worldd_token m)
install(TARGETS worldctl)
