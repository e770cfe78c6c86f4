#pragma once
#include <chrono>
#include <string>
#include <vector>

#include "builders/builder.h"
#include "core/json.h"

namespace databuild {

/// Each number is in the compiler ID, so that no result stands for one that was checked more.
enum class InputCheck : uint8_t { kNever = 1, kAlways = 2, kWherePossible = 3 };

/// One `[[command]]` of the project file. See docs/extending.md.
struct CommandSpec {
  std::string type;
  TypeId id = 0;
  std::vector<std::string> suffixes;
  std::vector<std::string> feeder_suffixes;
  std::string output_suffix;
  std::string owner;
  /// A program and its arguments, with placeholders. `scan` may be empty.
  std::vector<std::string> run;
  std::vector<std::string> scan;
  /// Names or patterns of the assets whose sources, compiled bytes and facts every run reads.
  std::vector<std::string> inputs;
  std::vector<std::string> results;
  std::vector<std::string> facts;
  /// The defaults.
  Settings settings;
  /// Files and folders that the tool is made of, besides those that `run` and `scan` name.
  std::vector<std::string> tool_files;
  /// Whether reading any other file is an error.
  InputCheck check_inputs = InputCheck::kAlways;
  bool persistent = false;
  std::chrono::seconds timeout{0};

  /// Whether `run` has a placeholder, such as "{name}".
  bool Mentions(std::string_view placeholder) const;
  /// Whether its result differs between configurations.
  bool IsConfigured() const;
  /// Whether it runs before the graph is settled, so that it can add files and references.
  bool Imports() const {
    return Mentions("{outputs}") || (Mentions("{report}") && !IsConfigured());
  }
};

/// `timeout` applies unless the table has its own.
Result<CommandSpec> ReadCommandSpec(const Json& json, std::chrono::seconds timeout);

}  // namespace databuild
