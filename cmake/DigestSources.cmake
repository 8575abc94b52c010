# cmake -DOUTPUT=FILE -DSALT=TEXT -DSOURCES=FILES -P DigestSources.cmake
# Writes the C++ file that defines faltung::cpu::sourceDigest, from the files' contents alone.
set(digests ${SALT})
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest ${digests})
file(WRITE ${OUTPUT} "#include \"targets/cpu/SourceDigest.h\"
const char *const faltung::cpu::sourceDigest = \"${digest}\";
")
