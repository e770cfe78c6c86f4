# Bottom layer first.
foreach(layer project source jobs graph compile sharing ship inspect move driver workspace upkeep serve
              playtest cli)
  add_subdirectory(${layer})
endforeach()
