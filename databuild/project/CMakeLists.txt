databuild_library(project
  PUBLIC databuild_builders databuild_catalog databuild_formats databuild_schema
  PRIVATE databuild_data)
