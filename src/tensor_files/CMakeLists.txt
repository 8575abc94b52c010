find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(faltung_tensor_files STATIC ${sources})
target_include_directories(faltung_tensor_files PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(faltung_tensor_files PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(faltung_tensor_files PUBLIC faltung_runtime_static
                                           PRIVATE faltung_support PkgConfig::LIBZIP)
