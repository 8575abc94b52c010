find_package(nlohmann_json 3.9 REQUIRED)

faltung_compiler_library(faltung_support LINKS faltung_runtime_static nlohmann_json::nlohmann_json)
