find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

gmrf_sources(cli_sources .)
add_executable(gmrf_cli ${cli_sources})
set_target_properties(gmrf_cli PROPERTIES OUTPUT_NAME gmrf)
target_link_libraries(gmrf_cli PRIVATE gmrf_spatial_core gmrf_io CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(gmrf_cli PRIVATE GMRF_VERSION="${PROJECT_VERSION}")
# These spend no time at run time, and most of the program's compile time if optimised.
set_source_files_properties(main.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O1)
