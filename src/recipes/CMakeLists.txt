faltung_compiler_library(faltung_recipes LINKS faltung_stablehlo)
# Tables of positions and weights must be the same on every machine.
set_property(SOURCE resizing/Taps.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=off)
