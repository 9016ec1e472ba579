# Adds a rule for embedded.c in the present build folder: see embed_files.cmake.
function(worldd_embed header symbol names files)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_files.cmake)
  add_custom_command(
    OUTPUT embedded.c
    COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DSYMBOL=${symbol} "-DNAMES=${names}" "-DFILES=${files}"
            -DOUTPUT=embedded.c -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
endfunction()
