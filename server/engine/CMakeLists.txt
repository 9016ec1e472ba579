pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# One layer, from these folders. It links only the layers that it may call.
function(worldd_engine_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES")
  list(TRANSFORM layer_FOLDERS APPEND /*.c)
  file(GLOB sources CONFIGURE_DEPENDS ${layer_FOLDERS})
  add_library(worldd_${name} STATIC ${sources})
  target_include_directories(worldd_${name} PUBLIC include .)
  target_link_libraries(worldd_${name} PUBLIC ${layer_USES} PRIVATE PkgConfig::XXHASH)
endfunction()

worldd_engine_layer(state FOLDERS state USES worldd_codec worldd_ecs_world)
worldd_engine_layer(query FOLDERS query USES worldd_state)
worldd_engine_layer(ops FOLDERS ops USES worldd_query)
worldd_engine_layer(methods FOLDERS methods USES worldd_ops)
worldd_engine_layer(engine FOLDERS core game replication requests worlds USES worldd_methods)
