add_library(worldd_world OBJECT search.c
  archetype.c borrow.c cache.c changes.c edit.c entity.c family.c filter.c graph.c grid.c image.c image_apply.c
  image_ids.c image_write.c index.c iter.c lookup.c ops.c query.c queue.c rows.c scan.c
  share.c share_queue.c slots.c spread.c steps.c table.c undo.c validate.c visitor.c walk.c world.c)
target_include_directories(worldd_world PUBLIC include)
target_link_libraries(worldd_world PUBLIC worldd_schema)
