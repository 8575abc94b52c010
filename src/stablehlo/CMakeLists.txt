foreach(dialect Stablehlo Chlo Sdy)
  string(TOLOWER ${dialect} name)
  faltung_tablegen(generated Dialect.td ${dialect}Dialect.h.inc -gen-dialect-decls -dialect=${name})
  faltung_tablegen(generated Dialect.td ${dialect}Dialect.cpp.inc -gen-dialect-defs -dialect=${name})
endforeach()

faltung_tablegen(generated Attributes.td Enums.h.inc -gen-enum-decls)
faltung_tablegen(generated Attributes.td Enums.cpp.inc -gen-enum-defs)
faltung_tablegen(generated Attributes.td Attributes.h.inc -gen-attrdef-decls)
faltung_tablegen(generated Attributes.td Attributes.cpp.inc -gen-attrdef-defs)
faltung_tablegen(generated Attributes.td Types.h.inc -gen-typedef-decls)
faltung_tablegen(generated Attributes.td Types.cpp.inc -gen-typedef-defs)

foreach(family Binary Call Chlo Collective Constant Contraction ControlFlow Conversion Dynamic
               Numerical Reduction Sdy Shape Slicing Unary)
  faltung_tablegen(generated ops/${family}Ops.td ops/${family}Ops.h.inc -gen-op-decls)
  faltung_tablegen(generated ops/${family}Ops.td ops/${family}Ops.cpp.inc -gen-op-defs)
endforeach()

# Only FlatBuffers' headers are used.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/reading/Exported.fbs)
set(folder ${PROJECT_BINARY_DIR}/generated/stablehlo/reading)
add_custom_command(OUTPUT ${folder}/Exported_generated.h COMMAND ${FLATC} --cpp -o ${folder} ${schema}
                   DEPENDS ${schema})
list(APPEND generated ${folder}/Exported_generated.h)

faltung_compiler_library(faltung_stablehlo GENERATED ${generated} LINKS faltung_support)
target_include_directories(faltung_stablehlo SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
