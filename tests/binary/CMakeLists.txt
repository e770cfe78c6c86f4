databuild_test(binary databuild_schema)
foreach(name every_kind today yesterday)
  databuild_generate_schema(TARGET binary_test HEADER ${name}.h SCHEMAS ${name}.ddl)
endforeach()
