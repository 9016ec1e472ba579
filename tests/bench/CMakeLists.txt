# The workloads' own loops get the flags that the peer's do; the library is built as it ships.
add_executable(bench_ecs ecs_worldd.c)
add_executable(bench_ecs_game ecs_game.c)
foreach(program bench_ecs bench_ecs_game)
  target_compile_options(${program} PRIVATE -O3 -march=native)
  target_include_directories(${program} PRIVATE ..)
  target_link_libraries(${program} PRIVATE worldd_ecs_world)
endforeach()

add_executable(bench_set_load set_load.c)
target_link_libraries(bench_set_load PRIVATE worldd_protocol)

add_executable(bench_sdk_copy sdk_copy.c)
target_link_libraries(bench_sdk_copy PRIVATE worldd_client)

add_executable(bench_audience audience.c)
target_link_libraries(bench_audience PRIVATE worldd_base)

add_executable(bench_grid grid.c)
target_compile_options(bench_grid PRIVATE -O3 -march=native)
target_link_libraries(bench_grid PRIVATE worldd_base)

add_library(bench_swarm MODULE games/swarm.c)
set_target_properties(bench_swarm PROPERTIES PREFIX "" OUTPUT_NAME swarm
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(bench_swarm PRIVATE -O3 -march=native)
target_include_directories(bench_swarm PRIVATE ${PROJECT_SOURCE_DIR}/server/script/include
                                               ${PROJECT_SOURCE_DIR}/ecs/include)
target_link_libraries(bench_swarm PRIVATE m)
