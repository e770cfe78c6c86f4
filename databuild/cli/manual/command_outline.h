// The command line as plain data, from which the man page and the completions are made.
#pragma once
#include <string>
#include <vector>

namespace databuild {

struct FlagOutline {
  /// "-j", "--jobs".
  std::vector<std::string> names;
  /// What its value is called, or the choices as "a|b". Empty for a switch.
  std::string value;
  std::string help;
  std::string group;
};

struct CommandOutline {
  std::string name;
  /// " URL [DIR]": each has a space before it.
  std::string arguments;
  std::string help;
  /// Whole command lines, one a line.
  std::string examples;
  std::vector<FlagOutline> flags;
  std::vector<CommandOutline> subcommands;
};

/// databuild(1), in roff.
std::string ManPage(const CommandOutline& program, std::string_view version);

/// What may stand for the last of `words`, the arguments typed so far: a line for each, of the
/// word, a tab and its help. Empty where a shell should offer files.
std::string Completions(const CommandOutline& program, const std::vector<std::string>& words);

}  // namespace databuild
