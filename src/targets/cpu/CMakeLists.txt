faltung_tablegen(generated ir/PlanAttr.td ir/CpuDialect.h.inc -gen-dialect-decls -dialect=cpu)
faltung_tablegen(generated ir/PlanAttr.td ir/CpuDialect.cpp.inc -gen-dialect-defs -dialect=cpu)
faltung_tablegen(generated ir/PlanAttr.td ir/PlanAttr.h.inc -gen-attrdef-decls -attrdefs-dialect=cpu)
faltung_tablegen(generated ir/PlanAttr.td ir/PlanAttr.cpp.inc -gen-attrdef-defs -attrdefs-dialect=cpu)
faltung_tablegen(generated ir/OpenOps.td ir/OpenOps.h.inc -gen-op-decls -op-include-regex=^cpu)
faltung_tablegen(generated ir/OpenOps.td ir/OpenOps.cpp.inc -gen-op-defs -op-include-regex=^cpu)

faltung_tablegen(generated schedule/HostOps.td schedule/HostDialect.h.inc -gen-dialect-decls)
faltung_tablegen(generated schedule/HostOps.td schedule/HostDialect.cpp.inc -gen-dialect-defs)
faltung_tablegen(generated schedule/HostOps.td schedule/HostEnums.h.inc -gen-enum-decls)
faltung_tablegen(generated schedule/HostOps.td schedule/HostEnums.cpp.inc -gen-enum-defs)
faltung_tablegen(generated schedule/HostOps.td schedule/HostAttrs.h.inc -gen-attrdef-decls)
faltung_tablegen(generated schedule/HostOps.td schedule/HostAttrs.cpp.inc -gen-attrdef-defs)
faltung_tablegen(generated schedule/HostOps.td schedule/HostOps.h.inc -gen-op-decls)
faltung_tablegen(generated schedule/HostOps.td schedule/HostOps.cpp.inc -gen-op-defs)

faltung_tablegen(generated tile/TileOps.td tile/TileDialect.h.inc -gen-dialect-decls)
faltung_tablegen(generated tile/TileOps.td tile/TileDialect.cpp.inc -gen-dialect-defs)
faltung_tablegen(generated tile/TileOps.td tile/TileTypes.h.inc -gen-typedef-decls -typedefs-dialect=tile)
faltung_tablegen(generated tile/TileOps.td tile/TileTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=tile)
faltung_tablegen(generated tile/TileOps.td tile/TileOps.h.inc -gen-op-decls)
faltung_tablegen(generated tile/TileOps.td tile/TileOps.cpp.inc -gen-op-defs)

file(GLOB_RECURSE generator_sources CONFIGURE_DEPENDS *.cpp *.h *.td
     ${PROJECT_SOURCE_DIR}/src/kernel/*.cpp ${PROJECT_SOURCE_DIR}/src/kernel/*.h
     ${PROJECT_SOURCE_DIR}/src/kernel/*.td)
set(source_digest ${CMAKE_CURRENT_BINARY_DIR}/SourceDigest.cpp)
add_custom_command(
  OUTPUT ${source_digest}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source_digest} -DSALT=${PROJECT_VERSION}+${LLVM_PACKAGE_VERSION}
          "-DSOURCES=${generator_sources}" -P ${PROJECT_SOURCE_DIR}/cmake/DigestSources.cmake
  DEPENDS ${generator_sources}
  COMMENT "Digesting the sources of the CPU target"
  VERBATIM)
list(APPEND generated ${source_digest})

find_package(LLD REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)

faltung_compiler_library(faltung_cpu GENERATED ${generated} LINKS lldELF faltung_kernel)
