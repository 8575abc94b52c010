faltung_build_in_texts(prelude/*.py targets/triton/Preludes.inc)
faltung_compiler_library(faltung_triton LINKS faltung_kernel faltung_python_text)
