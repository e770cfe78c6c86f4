// Linked into every program of a sanitized build. Builder processes and workers' jobs have neither
// the user's environment nor a standard error, so the options are built in and reports go to files.
#include <stdio.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
EXPORTED const char* __asan_default_options(void) {
  return "log_path=" REPORTS
         "/address detect_stack_use_after_return=1 check_initialization_order=1"
         // The crash tests preload a library.
         " verify_asan_link_order=0"
         // With glibc 2.36, GCC 12's leak check misreads the thread-local storage of loaded
         // modules.
         " intercept_tls_get_addr=0";
}

EXPORTED const char* __tsan_default_options(void) {
  return "log_path=" REPORTS "/thread second_deadlock_stack=1 suppressions=" SUPPRESSIONS;
}

__attribute__((weak)) void __ubsan_get_current_report_data(const char** kind, const char** message,
                                                           const char** file, unsigned* line,
                                                           unsigned* column, char** address);

// Beside ASan, GCC's UBSan ignores log_path.
EXPORTED void __ubsan_on_report(void) {
  const char *kind = NULL, *message = NULL, *file = NULL;
  unsigned line = 0, column = 0;
  char* address = NULL;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  FILE* const report = fopen(REPORTS "/undefined", "ae");
  if (report == NULL) _exit(1);
  fprintf(report, "SUMMARY: %s %s:%u: %s\n", kind, file, line, message);
  fclose(report);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
