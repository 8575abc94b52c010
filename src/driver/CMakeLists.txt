faltung_compiler_library(faltung_driver LINKS
  faltung_cpu
  faltung_conv
  faltung_graph
  faltung_stablehlo
  faltung_support
  faltung_ttnn
)
