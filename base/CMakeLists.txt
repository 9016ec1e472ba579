# The ECS archives these objects too, so that it installs alone.
add_library(worldd_base_objects OBJECT
  arena.c buffer.c error.c ids.c kernels.c kernels_avx2.c map.c memory.c slab.c string_map.c text.c)
target_include_directories(worldd_base_objects PUBLIC include)

add_library(worldd_base STATIC $<TARGET_OBJECTS:worldd_base_objects> command_line.c text_file.c)
target_include_directories(worldd_base PUBLIC include)
target_link_libraries(worldd_base PUBLIC m)
