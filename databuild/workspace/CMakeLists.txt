databuild_library(workspace FOLDERS workflow
  PUBLIC databuild_driver databuild_inspect databuild_move databuild_repository
  PRIVATE databuild_command TBB::tbb)
