databuild_library(store PUBLIC databuild_core PRIVATE SQLite::SQLite3)
