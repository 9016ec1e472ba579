# What the model test and the simulator share. The SDK's own decoders keep the copies.
add_library(worldd_seeded STATIC copy.c disk.c trail.c value.c)
target_include_directories(worldd_seeded PUBLIC .. ${PROJECT_SOURCE_DIR}/clients/c)
target_link_libraries(worldd_seeded PUBLIC worldd_script worldd_engine worldd_client PkgConfig::CRITERION m)
# Their short type names, such as `value`, are parameters in the product's headers.
target_compile_options(worldd_seeded PUBLIC -Wno-shadow)
