set(WORLDD_ERROR_HEADER ${PROJECT_SOURCE_DIR}/base/include/worldd/error.h)
file(GLOB WORLDD_ECS_HEADERS ${PROJECT_SOURCE_DIR}/ecs/include/worldd/*.h)
list(TRANSFORM WORLDD_ECS_HEADERS REPLACE ".*/error[.]h$" ${WORLDD_ERROR_HEADER})

# What a library or the daemon exports is what its installed headers declare, and nothing else.
function(worldd_public_names result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(names "")
  foreach(header ${ARGN})
    file(READ ${header} text)
    string(REGEX MATCHALL "wd_[a-z0-9_]+\\(" found "${text}")
    list(APPEND names ${found})
  endforeach()
  list(REMOVE_DUPLICATES names)
  string(REPLACE "(" "" names "${names}")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# worldd_export(PROGRAM HEADER...): for the shared objects that it loads.
function(worldd_export program)
  worldd_public_names(names ${ARGN})
  set(list ${CMAKE_CURRENT_BINARY_DIR}/${program}.exports)
  file(CONFIGURE OUTPUT ${list} CONTENT "{${names};};\n")
  target_link_options(${program} PRIVATE LINKER:--dynamic-list=${list})
  set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${list})
endfunction()

# worldd_install_archive(LIBRARY COMPONENT HEADER...): installs a copy that is one object, in which
# all other names are local. Each library has its own error.h, so those names are weak.
function(worldd_install_archive library component)
  worldd_public_names(names ${ARGN} ${WORLDD_ERROR_HEADER})
  worldd_public_names(shared_names ${WORLDD_ERROR_HEADER})
  list(TRANSFORM names PREPEND --keep-global-symbol=)
  list(TRANSFORM shared_names PREPEND --weaken-symbol=)
  get_target_property(name ${library} OUTPUT_NAME)
  set(folder ${PROJECT_BINARY_DIR}/installed)
  add_custom_command(TARGET ${library} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:${library}> -o ${folder}/${name}.o
    COMMAND ${CMAKE_OBJCOPY} ${names} ${shared_names} ${folder}/${name}.o
    COMMAND ${CMAKE_AR} rcs ${folder}/lib${name}.a ${folder}/${name}.o
    BYPRODUCTS ${folder}/${name}.o ${folder}/lib${name}.a
    VERBATIM)
  install(FILES ${folder}/lib${name}.a TYPE LIB COMPONENT ${component})
endfunction()
