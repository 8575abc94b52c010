faltung_build_in_texts(profiles/*.json conv/BuiltInProfiles.inc)
faltung_compiler_library(faltung_conv LINKS faltung_stablehlo faltung_support)
