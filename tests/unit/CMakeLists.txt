find_package(GTest REQUIRED)

# The runtime is tested without the compiler, on code that is written by hand against its ABI.
add_library(faltung_test_image MODULE runtime/TestImage.c)
target_include_directories(faltung_test_image PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_library(faltung_test_step MODULE runtime/TestStep.c)
target_include_directories(faltung_test_step PRIVATE ${PROJECT_SOURCE_DIR}/src)

file(GLOB runtime_tests CONFIGURE_DEPENDS runtime/*.cpp)
add_executable(faltung-runtime-tests ${runtime_tests})
add_dependencies(faltung-runtime-tests faltung_test_image faltung_test_step)
target_include_directories(faltung-runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                         ${PROJECT_SOURCE_DIR}/include)
target_compile_options(faltung-runtime-tests PRIVATE -O0)
set_property(SOURCE runtime/TestModel.cpp
             PROPERTY COMPILE_DEFINITIONS TEST_IMAGE="$<TARGET_FILE:faltung_test_image>")
set_property(SOURCE runtime/StreamTest.cpp
             PROPERTY COMPILE_DEFINITIONS TEST_STEP="$<TARGET_FILE:faltung_test_step>")
target_link_libraries(faltung-runtime-tests PRIVATE faltung_runtime_static GTest::gtest_main)
add_test(NAME runtime COMMAND faltung-runtime-tests)

file(GLOB compiler_tests CONFIGURE_DEPENDS */*.cpp)
list(REMOVE_ITEM compiler_tests ${runtime_tests})
add_executable(faltung-compiler-tests ${compiler_tests})
faltung_use_mlir(faltung-compiler-tests)
target_link_libraries(faltung-compiler-tests PRIVATE faltung_driver GTest::gtest_main)
add_test(NAME compiler COMMAND faltung-compiler-tests --gtest_filter=-Abandoned*)
# After a fatal error, a compilation is in no state to be freed.
add_test(NAME abandoned COMMAND faltung-compiler-tests --gtest_filter=Abandoned*)
set_tests_properties(abandoned PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

add_executable(faltung-builder-test api/BuilderTest.c)
target_link_libraries(faltung-builder-test PRIVATE faltung_compiler)
add_test(NAME builder COMMAND faltung-builder-test)
add_executable(faltung-recipes-test api/RecipesTest.c)
target_link_libraries(faltung-recipes-test PRIVATE faltung_compiler)
add_test(NAME recipes COMMAND faltung-recipes-test)
add_executable(faltung-norms-test api/NormsTest.c)
target_link_libraries(faltung-norms-test PRIVATE faltung_compiler)
add_test(NAME norms COMMAND faltung-norms-test)
add_executable(faltung-onnx-test api/OnnxTest.c)
target_link_libraries(faltung-onnx-test PRIVATE faltung_compiler)
add_test(NAME onnx COMMAND faltung-onnx-test)
set_tests_properties(builder recipes norms onnx compiler PROPERTIES
                     ENVIRONMENT "FALTUNG_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;FALTUNG_VERIFY=1")
