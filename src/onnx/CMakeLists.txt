find_package(Protobuf REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/generated)
set(generated ${folder}/onnx/Schema.pb.h ${folder}/onnx/Schema.pb.cc)
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/src --cpp_out=${folder} onnx/Schema.proto
  DEPENDS Schema.proto
  COMMENT "Generating onnx/Schema.pb.h")

faltung_compiler_library(faltung_onnx GENERATED ${generated}
                         LINKS faltung_conv faltung_graph faltung_recipes protobuf::libprotobuf-lite)
# Which element is nearest must be the same on every machine.
set_property(SOURCE import/ops/Resizing.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=off)
