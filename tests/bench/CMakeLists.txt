find_package(Boost REQUIRED CONFIG)

add_library(gmrf_cases STATIC cases.cpp graphs.cpp)
target_include_directories(gmrf_cases PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gmrf_cases PUBLIC gmrf_headers PRIVATE Boost::headers)
target_compile_definitions(gmrf_cases PRIVATE GMRF_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
