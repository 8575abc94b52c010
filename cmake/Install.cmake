# What `cmake --install` puts in place. The component `runtime` needs no LLVM; `tools` does.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS faltung faltung-opt faltung_compiler COMPONENT tools)
install(FILES include/faltung/compiler.h include/faltung/onnx.h include/faltung/recipes.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/faltung COMPONENT tools)
set_target_properties(faltung faltung-opt faltung_compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS faltung_runtime EXPORT Faltung COMPONENT runtime
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/faltung/runtime.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/faltung
        COMPONENT runtime)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Faltung)
install(EXPORT Faltung FILE FaltungConfig.cmake NAMESPACE Faltung:: DESTINATION ${package_folder}
        COMPONENT runtime)
write_basic_package_version_file(FaltungConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/FaltungConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT runtime)

# Paths are relative to the file, since the prefix may be chosen after configuring.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT faltung-runtime.pc CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@headers@

Name: faltung-runtime
Description: Runs models that Faltung has compiled
Version: @PROJECT_VERSION@
Libs: -L${libdir} -lfaltung_runtime
Cflags: -I${includedir}
]] @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/faltung-runtime.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT runtime)
