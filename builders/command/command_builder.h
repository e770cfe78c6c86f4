#pragma once
#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "builders/builder.h"

namespace databuild {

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
  /// Names of assets that every run reads.
  std::vector<std::string> inputs;
  /// Files and folders that the tool is made of, besides those that `run` and `scan` name.
  std::vector<std::string> tool_files;
  /// Whether reading any other file is an error.
  bool check_inputs = true;
  std::chrono::seconds timeout{0};
};

/// Wraps a studio's tool. Its files, which are looked for from `project_root`, are hashed now.
Result<std::unique_ptr<Builder>> MakeCommandBuilder(CommandSpec spec,
                                                    const std::string& project_root);

}  // namespace databuild
