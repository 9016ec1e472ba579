# Two layers on top of base/, archived with it as one library.
add_subdirectory(schema)
add_subdirectory(world)

add_library(worldd_ecs STATIC
  $<TARGET_OBJECTS:worldd_base_objects> $<TARGET_OBJECTS:worldd_schema> $<TARGET_OBJECTS:worldd_world>)
add_library(worldd::ecs ALIAS worldd_ecs)
set_target_properties(worldd_ecs PROPERTIES OUTPUT_NAME worldd-ecs)
target_include_directories(worldd_ecs PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(worldd_ecs PUBLIC m)

worldd_install_archive(worldd_ecs Unspecified ${WORLDD_ECS_HEADERS})
install(FILES ${WORLDD_ECS_HEADERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/worldd)

# The rest of the project links one of these to see a layer's own headers as well.
set(layer_includes ${PROJECT_SOURCE_DIR}/base/include)
foreach(layer schema world)
  list(APPEND layer_includes ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/include)
  add_library(worldd_ecs_${layer} INTERFACE)
  target_include_directories(worldd_ecs_${layer} INTERFACE ${layer_includes})
  target_link_libraries(worldd_ecs_${layer} INTERFACE worldd_ecs)
endforeach()
