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

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(faltung_bindings NB_STATIC NB_SUPPRESS_WARNINGS ${sources} bindings/digest/Digest.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(faltung_bindings PRIVATE faltung_runtime_objects)
# The runtime's workers stay until the process ends.
target_link_options(faltung_bindings PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)

function(faltung_add_digest instructions)
  set(name faltung_digest_${instructions})
  add_library(${name} OBJECT bindings/digest/Xxh3.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE FALTUNG_DIGEST_FUNCTION=digestWith${instructions})
  target_compile_options(${name} PRIVATE -fvisibility=hidden ${ARGN})
  target_link_libraries(faltung_bindings PRIVATE ${name})
endfunction()
faltung_add_digest(Baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  faltung_add_digest(Avx2 -mavx2)
  faltung_add_digest(Avx512 -mavx512f)
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/faltung)
set_target_properties(faltung_bindings PROPERTIES OUTPUT_NAME _runtime
                                                  LIBRARY_OUTPUT_DIRECTORY ${package})
add_custom_target(faltung_python ALL DEPENDS faltung_bindings faltung_compiler)

if(SKBUILD)
  set_target_properties(faltung faltung_compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS faltung_bindings DESTINATION faltung)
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
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)

# PyTorch finds the back end through the entry point in the package's metadata.
file(CONFIGURE OUTPUT faltung-${PROJECT_VERSION}.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: faltung\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT faltung-${PROJECT_VERSION}.dist-info/entry_points.txt
     CONTENT "[torch_dynamo_backends]\nfaltung = faltung.torch.backend:compile_graph\n")
