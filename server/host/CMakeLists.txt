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
  daemon.c front.c keys.c log.c mailbox.c main.c watchdog.c
  cluster/clerk.c cluster/cluster.c cluster/lease.c cluster/methods.c cluster/parcel.c
  cluster/placement.c cluster/relay.c cluster/round.c
  connections/connection.c connections/crowd.c connections/deadlines.c connections/greeting.c
  connections/link.c connections/listener.c connections/question.c
  group/answers.c group/coordinator.c group/participant.c group/step.c hosting/member.c
  hosting/backup.c hosting/directory.c hosting/directory_errands.c hosting/errands.c hosting/games.c
  hosting/hosted.c hosting/hosted_calls.c hosting/shard.c hosting/store_job.c hosting/succession.c
  hosting/throwaway.c hosting/watch.c hosting/wish.c
  metrics/metric_families.c metrics/metrics.c metrics/scrape.c)
target_include_directories(worldd PRIVATE .)

# Native modules call into the daemon, also functions that the daemon itself never uses.
file(GLOB headers ../script/include/worldd/*.h)
worldd_export(worldd ${WORLDD_ECS_HEADERS} ${headers})
target_link_libraries(worldd PRIVATE -Wl,--whole-archive $<TARGET_FILE:worldd_script> $<TARGET_FILE:worldd_engine>
                                     $<TARGET_FILE:worldd_ecs> -Wl,--no-whole-archive)
target_link_libraries(worldd PRIVATE worldd_script worldd_engine worldd_persistence worldd_config worldd_gate
                                     worldd_web worldd_workers PkgConfig::UV PkgConfig::XXHASH)
install(TARGETS worldd)
