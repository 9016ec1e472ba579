add_library(worldd_world OBJECT
  archetype.c borrow.c cache.c changes.c edit.c entity.c family.c filter.c graph.c hash_index.c
  image.c image_apply.c image_write.c index.c iter.c job.c limits.c lookup.c page.c parallel.c
  plan.c query.c queue.c reshape_log.c rows.c search.c slots.c stamps.c table.c undo.c validate.c
  visitor.c walk.c world.c spatial/axes.c spatial/demand.c spatial/grid.c spatial/nearest.c)
target_include_directories(worldd_world PUBLIC include PRIVATE .)
target_link_libraries(worldd_world PUBLIC worldd_schema)
