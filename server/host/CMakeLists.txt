pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET GLOBAL libcrypto)
pkg_check_modules(SSL REQUIRED IMPORTED_TARGET GLOBAL libssl)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET GLOBAL libuv)

add_subdirectory(text_file)
add_subdirectory(token)
add_subdirectory(wire)
add_subdirectory(config)
add_subdirectory(gate)
add_subdirectory(web)
add_subdirectory(workers)

add_executable(worldd backup.c connection.c crowd.c daemon.c deadlines.c directory.c directory_errands.c errands.c
                      front.c games.c greeting.c hosted.c hosted_calls.c keys.c link.c listener.c log.c mailbox.c main.c
                      metric_families.c metrics.c question.c scrape.c shard.c store_job.c succession.c throwaway.c
                      watch.c watchdog.c wish.c
                      cluster/clerk.c cluster/cluster.c cluster/lease.c cluster/methods.c cluster/parcel.c
                      cluster/placement.c cluster/relay.c cluster/round.c)
target_include_directories(worldd PRIVATE .)

# Native modules call into the daemon, also functions that the daemon itself never uses.
file(GLOB headers ${PROJECT_SOURCE_DIR}/ecs/include/worldd/*.h ../script/include/worldd/*.h)
worldd_export(worldd ${headers})
target_link_libraries(worldd PRIVATE -Wl,--whole-archive $<TARGET_FILE:worldd_script> $<TARGET_FILE:worldd_engine>
                                     $<TARGET_FILE:worldd_ecs> -Wl,--no-whole-archive)
target_link_libraries(worldd PRIVATE worldd_script worldd_engine worldd_persistence worldd_config worldd_gate
                                     worldd_web worldd_workers PkgConfig::UV PkgConfig::XXHASH)
install(TARGETS worldd)
