pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_library(worldd_persistence STATIC
  backup_read.c backup_write.c check.c files.c folder.c folder_depot.c page.c points.c row.c shelf.c shelf_hold.c
  salvage.c sqlite_format.c sqlite_load.c sqlite_log.c sqlite_points.c sqlite_store.c thinning.c)
target_include_directories(worldd_persistence PUBLIC include)
target_link_libraries(worldd_persistence PUBLIC worldd_ecs_base PRIVATE PkgConfig::SQLITE PkgConfig::XXHASH)
