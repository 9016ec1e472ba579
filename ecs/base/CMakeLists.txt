add_library(worldd_base OBJECT arena.c buffer.c error.c ids.c kernels.c kernels_avx2.c map.c memory.c names.c slab.c text.c)
target_include_directories(worldd_base PUBLIC include ../include)
