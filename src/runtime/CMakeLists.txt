find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(faltung_runtime_objects OBJECT ${sources})
target_include_directories(faltung_runtime_objects PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                          ${PROJECT_SOURCE_DIR}/include)
target_include_directories(faltung_runtime_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_property(SOURCE Version.cpp PROPERTY COMPILE_DEFINITIONS FALTUNG_VERSION="${PROJECT_VERSION}")
target_compile_options(faltung_runtime_objects PRIVATE $<$<CONFIG:Release>:-O2> -ffunction-sections
                                                       -fdata-sections)
target_link_libraries(faltung_runtime_objects PRIVATE Eigen3::Eigen
                                              PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# The C++ classes, for the compiler and the tools.
add_library(faltung_runtime_static STATIC $<TARGET_OBJECTS:faltung_runtime_objects>)
target_link_libraries(faltung_runtime_static PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The installed library, which exports the C API alone. It is never unloaded, as its workers stay.
add_library(faltung_runtime SHARED)
add_library(Faltung::runtime ALIAS faltung_runtime)
target_link_libraries(faltung_runtime PRIVATE faltung_runtime_objects)
target_include_directories(faltung_runtime INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(faltung_runtime PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(faltung_runtime PROPERTIES EXPORT_NAME runtime VERSION ${PROJECT_VERSION}
                                                 SOVERSION ${PROJECT_VERSION_MAJOR})
