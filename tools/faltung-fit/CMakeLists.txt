file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(faltung-fit ${sources})
faltung_use_mlir(faltung-fit)
target_link_libraries(faltung-fit PRIVATE faltung_driver faltung_tensor_files)
