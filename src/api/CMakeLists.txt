# The library behind faltung/compiler.h. It exports the C API alone, the runtime's included.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(faltung_compiler_objects OBJECT ${sources})
faltung_use_mlir(faltung_compiler_objects)
target_link_libraries(faltung_compiler_objects PUBLIC faltung_driver faltung_recipes)

add_library(faltung_compiler SHARED)
target_link_libraries(faltung_compiler PRIVATE faltung_compiler_objects faltung_runtime_objects)
target_include_directories(faltung_compiler INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(faltung_compiler PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/runtime/Exports.map)
