# Writes the Lua files in FILES to OUTPUT as the table that vm/embedded.h declares.
set(texts "")
set(rows "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND texts "static const unsigned char text_${name}[] = {${bytes}};\n")
  string(APPEND rows "    {\"${name}\", {text_${name}, sizeof text_${name}}},\n")
endforeach()
file(WRITE ${OUTPUT}
  "#include \"vm/embedded.h\"\n${texts}const wd_embedded wd_embedded_lua[] = {\n${rows}    {0},\n};\n")
