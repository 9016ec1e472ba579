find_package(Threads REQUIRED)
add_library(worldd_workers STATIC cores.c workers.c)
target_include_directories(worldd_workers PUBLIC include)
target_link_libraries(worldd_workers PUBLIC worldd_base PRIVATE Threads::Threads)
