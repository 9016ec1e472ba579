pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

# One layer, from one folder. It links only the layers that it may call, and
# tests/compat/test_layers.py checks that it calls no other.
function(worldd_engine_layer name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(worldd_${name} STATIC ${sources})
  target_include_directories(worldd_${name} PUBLIC include .)
  target_link_libraries(worldd_${name} PUBLIC ${ARGN} PRIVATE PkgConfig::XXHASH)
endfunction()

worldd_engine_layer(state state worldd_codec worldd_ecs_world)
worldd_engine_layer(query query worldd_state)
worldd_engine_layer(ops ops worldd_query)
worldd_engine_layer(methods methods worldd_ops)
worldd_engine_layer(game game worldd_methods)
worldd_engine_layer(replication replication worldd_game)
worldd_engine_layer(commit commit worldd_methods)
worldd_engine_layer(mail mail worldd_game)
worldd_engine_layer(rpc rpc worldd_replication worldd_commit worldd_mail)
worldd_engine_layer(engine ${CMAKE_CURRENT_SOURCE_DIR} worldd_rpc)
