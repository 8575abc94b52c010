# Puts an importable package in build/python, and installs the native part of the wheel.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_ROOT)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs nanobind and Python's headers (python3-dev)")
  endif()
  message(STATUS "Leaving out the Python package, which needs nanobind and Python's headers")
  return()
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/faltung)

# The module faltung._NAME, from bindings/NAME.
function(faltung_add_bindings name library)
  set(target faltung_${name}_bindings)
  file(GLOB sources CONFIGURE_DEPENDS bindings/${name}/*.cpp)
  nanobind_add_module(${target} NB_STATIC NB_SUPPRESS_WARNINGS ${sources} ${ARGN})
  target_include_directories(${target} PRIVATE bindings)
  target_link_libraries(${target} PRIVATE ${library})
  # The runtime's workers stay until the process ends.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _${name} LIBRARY_OUTPUT_DIRECTORY ${package})
endfunction()
# There are two, so that a saved model runs without loading LLVM.
faltung_add_bindings(runtime faltung_runtime_objects bindings/runtime/digest/Digest.cpp)
faltung_add_bindings(compiler faltung_compiler)
target_compile_options(nanobind-static PRIVATE -w)

function(faltung_add_digest instructions)
  set(name faltung_digest_${instructions})
  add_library(${name} OBJECT bindings/runtime/digest/Xxh3.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE FALTUNG_DIGEST_FUNCTION=digestWith${instructions})
  target_compile_options(${name} PRIVATE -fvisibility=hidden ${ARGN})
  target_link_libraries(faltung_runtime_bindings PRIVATE ${name})
endfunction()
faltung_add_digest(Baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  faltung_add_digest(Avx2 -mavx2)
  faltung_add_digest(Avx512 -mavx512f)
endif()

add_custom_target(faltung_python ALL DEPENDS faltung_runtime_bindings faltung_compiler_bindings)

if(SKBUILD)
  set_target_properties(faltung faltung_compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_target_properties(faltung_compiler_bindings PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS faltung_runtime_bindings faltung_compiler_bindings DESTINATION faltung)
  install(TARGETS faltung_compiler DESTINATION faltung/lib)
  install(TARGETS faltung DESTINATION faltung/bin)
  return()
endif()

# Links, so that an edit of a Python file needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/faltung faltung/[a-z]*
     faltung/*.py faltung/*.pyi)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/faltung/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

# As an installed package is. Where Python may not write bytecode, each start would compile the sources.
add_custom_command(TARGET faltung_python POST_BUILD
                   COMMAND ${Python_EXECUTABLE} -m compileall -q -r 0 ${package}
                   COMMAND ${Python_EXECUTABLE} -m compileall -q ${package}/torch/ ${package}/jax/)

# PyTorch finds the back end through the entry point in the package's metadata.
file(CONFIGURE OUTPUT faltung-${PROJECT_VERSION}.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: faltung\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT faltung-${PROJECT_VERSION}.dist-info/entry_points.txt
     CONTENT "[torch_dynamo_backends]\nfaltung = faltung.torch.backend:compile_graph\n")
