# Writes OUTPUT, a C file with the table SYMBOL that HEADER declares: a row {name, {bytes, size}} for
# each of NAMES and FILES, and then an empty one.
set(texts "")
set(rows "")
foreach(name path IN ZIP_LISTS NAMES FILES)
  string(MAKE_C_IDENTIFIER "text_${name}" text)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND texts "static const unsigned char ${text}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", {${text}, sizeof ${text} - 1}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${HEADER}\"\n${texts}const wd_embedded ${SYMBOL}[] = {\n${rows}    {0},\n};\n")
