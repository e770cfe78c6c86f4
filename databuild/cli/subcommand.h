// Subcommands as data, so that the files that declare them need not compile CLI11.
#pragma once
#include <string>
#include <vector>

#include "databuild/cli/options.h"

namespace databuild {

struct Subcommand {
  struct Flag {
    /// Its names, the last of which is its key in Options::flags: "-m,--message".
    std::string names;
    /// What its value is called, or the choices as "a|b". Empty for a switch.
    std::string value;
    std::string help;
    bool required = false;
  };

  /// "repo user add".
  std::string words;
  /// "URL [DIR]" or "PATH...", as a manual would write them.
  std::string arguments;
  std::string help;
  /// Null for one that only groups others, which comes before them.
  Command command = nullptr;
  /// What follows `words`.
  std::string example;
  std::vector<Flag> flags;
};

std::vector<Subcommand> ProjectSubcommands();
std::vector<Subcommand> PackageSubcommands();
std::vector<Subcommand> FarmSubcommands();
std::vector<Subcommand> RepoSubcommands();
std::vector<Subcommand> AssetSubcommands();
std::vector<Subcommand> BranchSubcommands();
std::vector<Subcommand> CiSubcommands();
std::vector<Subcommand> UpkeepSubcommands();
std::vector<Subcommand> ServeSubcommands();
std::vector<Subcommand> PlaytestSubcommands();

}  // namespace databuild
