# So that the compiler's warnings and clang-tidy cover them. The end-to-end tests build them as users do.
add_library(native_modules OBJECT ${PROJECT_SOURCE_DIR}/examples/native/heat.c ../e2e/modules/probe.c
                                  ../e2e/modules/herd.c ../e2e/modules/crowd.c ../e2e/modules/steward.c)
target_include_directories(native_modules PRIVATE ${PROJECT_SOURCE_DIR}/ecs/include
                                                  ${PROJECT_SOURCE_DIR}/server/script/include)
