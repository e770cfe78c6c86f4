databuild_preload(faulty_disk faulty_disk.cpp)
target_compile_options(faulty_disk PRIVATE -U_FORTIFY_SOURCE)

function(crash_test name script)
  add_test(NAME Crash.${name}
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set(environment DATABUILD_BIN=${PROJECT_BINARY_DIR}/bin FAULTY_DISK=$<TARGET_FILE:faulty_disk>
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)
  set_tests_properties(Crash.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800
    ENVIRONMENT "${environment}")
endfunction()

crash_test(Kills kill_test.py)
crash_test(IoError fault_test.py Faults.test_io_error)
crash_test(FullDisk fault_test.py Faults.test_full_disk)
crash_test(PowerLoss fault_test.py Faults.test_power_loss)
crash_test(IgnoredSyncsAreNoticed fault_test.py Faults.test_ignored_syncs_are_noticed)
crash_test(ImportAfterAMove fault_test.py Faults.test_an_import_holds_a_whole_move_or_none)
crash_test(FullTmpfs tmpfs_test.py)
