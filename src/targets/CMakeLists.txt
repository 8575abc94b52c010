add_library(faltung_python_text STATIC PythonText.cpp)
faltung_use_mlir(faltung_python_text)
target_link_libraries(faltung_python_text PUBLIC faltung_graph)

add_subdirectory(cpu)
add_subdirectory(onnx)
add_subdirectory(triton)
add_subdirectory(ttnn)

# The driver links this, so that it need name no target.
add_library(faltung_targets STATIC Report.cpp)
faltung_use_mlir(faltung_targets)
target_link_libraries(faltung_targets PUBLIC faltung_cpu faltung_onnx_target faltung_triton faltung_ttnn
                                             faltung_support)
