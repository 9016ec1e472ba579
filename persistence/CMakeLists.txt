pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(LIBPQ REQUIRED libpq)

add_library(worldd_persistence STATIC
  backup_read.c backup_write.c check.c files.c folder.c folder_files.c folder_watch.c page.c
  passwords.c point_reader.c row.c salvage.c sqlite_files.c sqlite_format.c sqlite_load.c sqlite_log.c
  sqlite_points.c sqlite_space.c sqlite_stamp.c sqlite_store.c store_cache.c thinning.c
  postgres/backup.c postgres/database.c postgres/format.c postgres/libpq.c postgres/link.c
  postgres/pool.c postgres/reading.c postgres/registry.c postgres/store.c postgres/upload.c postgres/url.c)
target_include_directories(worldd_persistence PUBLIC include PRIVATE ${LIBPQ_INCLUDE_DIRS})
target_link_libraries(worldd_persistence PUBLIC worldd_base PRIVATE PkgConfig::SQLITE PkgConfig::XXHASH
                                                                        ${CMAKE_DL_LIBS})
