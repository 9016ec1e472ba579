add_executable(worldctl
  codegen.c codegen_c.c codegen_ts.c command_line.c daemon.c display.c help.c main.c method.c
  method_args.c parameters.c report.c show.c show_page.c table.c token.c typed.c verbs.c watch.c)
target_link_libraries(worldctl PRIVATE worldd_client worldd_protocol worldd_token m)
install(TARGETS worldctl)
