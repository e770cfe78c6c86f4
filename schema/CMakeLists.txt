find_package(nlohmann_json 3.11 REQUIRED)

databuild_library(schema
  PUBLIC databuild_formats
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
