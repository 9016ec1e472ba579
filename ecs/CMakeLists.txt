# Three layers, each seeing only those below it, archived as one library.
add_subdirectory(base)
add_subdirectory(schema)
add_subdirectory(world)

add_library(worldd_ecs STATIC
  $<TARGET_OBJECTS:worldd_base> $<TARGET_OBJECTS:worldd_schema> $<TARGET_OBJECTS:worldd_world>)
add_library(worldd::ecs ALIAS worldd_ecs)
set_target_properties(worldd_ecs PROPERTIES OUTPUT_NAME worldd-ecs)
target_include_directories(worldd_ecs PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(worldd_ecs PUBLIC m)

file(GLOB headers include/worldd/*.h)
worldd_install_archive(worldd_ecs Unspecified ${headers})
install(DIRECTORY include/worldd TYPE INCLUDE)

# The rest of the project links one of these to see a layer's own headers as well.
set(layer_includes "")
foreach(layer base schema world)
  list(APPEND layer_includes ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/include)
  add_library(worldd_ecs_${layer} INTERFACE)
  target_include_directories(worldd_ecs_${layer} INTERFACE ${layer_includes})
  target_link_libraries(worldd_ecs_${layer} INTERFACE worldd_ecs)
endforeach()
