# The man page, which the program writes as it is installed, and the shells' completions.
set(man_page ${PROJECT_BINARY_DIR}/databuild.1)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:databuild>\" --man-page
  OUTPUT_FILE \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(shells ${PROJECT_SOURCE_DIR}/databuild/cli/manual/shells)
install(FILES ${shells}/databuild.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME databuild)
install(FILES ${shells}/databuild.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr, and in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES ${shells}/_databuild DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
