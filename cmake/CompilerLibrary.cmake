# How code that uses MLIR is built.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Faltung needs MLIR 22, but ${MLIR_DIR} has ${LLVM_VERSION_MAJOR}")
endif()
find_program(MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

add_library(faltung_mlir INTERFACE)
target_include_directories(faltung_mlir INTERFACE ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/include)
target_include_directories(faltung_mlir SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                                                         ${PROJECT_BINARY_DIR}/generated)
# A model's compile time is spent inside the MLIR and LLVM libraries, so optimising this code harder
# would only lengthen the build. -fPIC lets executables share the libraries' precompiled header.
target_compile_options(faltung_mlir INTERFACE $<$<CONFIG:Release>:-O1> -fPIC
                                              -fvisibility-inlines-hidden)
if(FALTUNG_SANITIZERS)
  # Linked statically, MLIR would call our instrumented copies of its inline functions.
  target_link_libraries(faltung_mlir INTERFACE MLIR LLVM)
else()
  # Every process would have to look up 50,000 symbols for the shared MLIR, which takes twice as long
  # as loading all the rest.
  target_link_libraries(faltung_mlir INTERFACE
    MLIRAffineToStandard MLIRArithToLLVM MLIRArithTransforms MLIRBuiltinToLLVMIRTranslation
    MLIRControlFlowToLLVM MLIRFuncToLLVM MLIRLinalgDialect MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
    MLIRMathTransforms MLIRMemRefToLLVM MLIROptLib MLIRQuantDialect MLIRSCFToControlFlow MLIRTransforms
    MLIRTranslateLib MLIRUBToLLVM MLIRVectorToLLVM MLIRVectorTransforms LLVM)
  target_link_options(faltung_mlir INTERFACE LINKER:--gc-sections)
endif()

set(precompiled_header ${PROJECT_SOURCE_DIR}/src/support/Precompiled.h)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(faltung_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(faltung_precompiled PRIVATE faltung_mlir)
target_precompile_headers(faltung_precompiled PRIVATE <support/Precompiled.h>)
target_compile_options(faltung_precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")

# A precompiled header holds its own path, which would tie ccache's entries to one checkout. So ccache
# hashes a checksum of its inputs instead, and the header is not also named by a redundant -include.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${precompiled_header})
file(SHA256 ${precompiled_header} precompiled_sum)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/faltung_precompiled.dir/cmake_pch.hxx.pch.sum
     CONTENT "${precompiled_sum} ${LLVM_PACKAGE_VERSION}\n")

# Makes an existing target use MLIR and the precompiled header.
function(faltung_use_mlir target)
  target_link_libraries(${target} PUBLIC faltung_mlir)
  target_precompile_headers(${target} REUSE_FROM faltung_precompiled)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()
set_target_properties(faltung_precompiled PROPERTIES POSITION_INDEPENDENT_CODE OFF)

# faltung_compiler_library(NAME [GENERATED files...] [LINKS targets...])
# A static library of every .cpp file in and below the current folder.
function(faltung_compiler_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "GENERATED;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources} ${arg_GENERATED})
  faltung_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()

# faltung_tablegen(LIST INPUT OUTPUT flags...)
# Generates OUTPUT, which is included by its path below src/, and appends it to the variable LIST.
function(faltung_tablegen list input output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${MLIR_TBLGEN} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/src --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} -o ${path} -d ${path}.d
    DEPENDS ${input}
    DEPFILE ${path}.d
    COMMENT "Generating ${folder}/${output}")
  set(${list} ${${list}} ${path} PARENT_SCOPE)
endfunction()

# faltung_build_in_texts(PATTERN OUTPUT)
# Generates OUTPUT, a list of C++ pairs with the name and the text of each file that matches.
function(faltung_build_in_texts pattern output)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"text(${text})text\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${output} CONTENT "@entries@" @ONLY)
endfunction()
