if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Fused multiply-adds would make a world's hash depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -ffp-contract=off)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_compile_options(-Werror)
endif()
add_compile_definitions(_GNU_SOURCE WORLDD_VERSION="${PROJECT_VERSION}")

if(WORLDD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(WORLDD_TSAN)
  add_compile_options(-fsanitize=thread -O1 -g1)
  add_link_options(-fsanitize=thread)
endif()

if(WORLDD_FUZZ)
  # Clang's check of pointers also objects to NULL + 0, as at the end of an empty vector.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
