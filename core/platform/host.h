// What differs between systems, and is known when compiling.
#pragma once
#include <string_view>

#ifdef _WIN32
/// Marks a function that a module or a plug-in offers.
#define DATABUILD_EXPORT extern "C" __declspec(dllexport)
#else
#define DATABUILD_EXPORT extern "C" [[gnu::visibility("default")]]
#endif

namespace databuild {

struct Host {
  std::string_view program_suffix;
  std::string_view library_suffix;
  /// Between the folders of PATH.
  char list_separator;
  bool has_executable_bit;
  /// Whether only an administrator can write to /etc.
  bool has_etc;
};

#ifdef _WIN32
inline constexpr Host kHost{".exe", ".dll", ';', false, false};
#else
inline constexpr Host kHost{"", ".so", ':', true, true};
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

}  // namespace databuild
