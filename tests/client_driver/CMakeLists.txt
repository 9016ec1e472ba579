if(TARGET worldd_client)
  add_executable(client_driver driver.c)
  target_link_libraries(client_driver PRIVATE worldd_client)
endif()
