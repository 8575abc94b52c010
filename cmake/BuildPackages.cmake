# For a build that pip starts, where there is no preset and nothing has been set up: names the missing
# packages before CMake stumbles over the first of them, and picks the compiler.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../scripts/debian-packages.txt packages
     REGEX "^build (clang|flatbuffers|protobuf|g\\+\\+|pkgconf|.*-22|.*-dev)")
list(TRANSFORM packages REPLACE "^build " "")
list(FILTER packages EXCLUDE REGEX "gtest|gmock|python3")

find_program(DPKG_QUERY dpkg-query)
find_program(CLANG NAMES clang-22)
find_program(CLANGXX NAMES clang++-22)
set(missing "")
if(DPKG_QUERY AND NOT MLIR_DIR)
  foreach(package IN LISTS packages)
    execute_process(COMMAND ${DPKG_QUERY} -W "-f=\${db:Status-Status}" ${package}
                    OUTPUT_VARIABLE status ERROR_QUIET)
    if(NOT status MATCHES "^installed")
      list(APPEND missing ${package})
    endif()
  endforeach()
elseif(NOT CLANGXX AND NOT CMAKE_CXX_COMPILER)
  set(missing ${packages})
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Building Faltung needs these Debian packages, or their like:\n"
                      "  sudo apt-get install ${missing}\n"
                      "Set MLIR_DIR through CMAKE_ARGS to use an MLIR 22 from elsewhere.")
endif()

# pip's build sets CXX to the compiler that built Python, so that is no sign of the user's wish.
if(CLANGXX AND NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${CLANG} CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${CLANGXX} CACHE FILEPATH "")
endif()
