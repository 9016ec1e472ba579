pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)
pkg_check_modules(SSL REQUIRED IMPORTED_TARGET GLOBAL libssl)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)

add_subdirectory(token)
add_subdirectory(wire)
add_subdirectory(config)
add_subdirectory(gate)
add_subdirectory(web)
add_subdirectory(workers)

add_executable(worldd
  daemon.c front.c host_call.c keys.c log.c mailbox.c main.c router.c watch.c watchdog.c
  cluster/cluster.c cluster/lease.c cluster/node_request.c cluster/placement.c cluster/relay.c
  cluster/sync_batch.c cluster/syncer.c
  connections/connection.c connections/connection_set.c connections/listener.c connections/socket.c
  group/answers.c group/coordinator.c group/member.c group/participant.c group/step.c
  hosting/admin_args.c hosting/directory.c hosting/games.c hosting/hosted.c hosting/lifecycle.c
  hosting/replacement.c hosting/shard.c hosting/store_job.c hosting/store_requests.c
  hosting/throwaway.c
  metrics/metric_families.c metrics/metrics.c metrics/scrape.c)
target_include_directories(worldd PRIVATE .)

# Native modules call into the daemon, also functions that the daemon itself never uses.
file(GLOB headers ../script/include/worldd/*.h)
worldd_export(worldd ${WORLDD_ECS_HEADERS} ${headers})
target_link_libraries(worldd PRIVATE -Wl,--whole-archive $<TARGET_FILE:worldd_script>
                                     $<TARGET_FILE:worldd_ecs> -Wl,--no-whole-archive)
target_link_libraries(worldd PRIVATE worldd_script_testing worldd_script worldd_engine worldd_persistence worldd_config worldd_gate
                                     worldd_web worldd_workers PkgConfig::UV PkgConfig::XXHASH)
install(TARGETS worldd)
