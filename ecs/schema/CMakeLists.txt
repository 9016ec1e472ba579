add_library(worldd_schema OBJECT blob.c define.c migration.c register.c route.c schema.c stored.c type.c value.c)
target_include_directories(worldd_schema PUBLIC include ../include)
target_link_libraries(worldd_schema PUBLIC worldd_base_objects)
