#include <algorithm>

#include "core/text.h"
#include "databuild/cli/manual/command_outline.h"

namespace databuild {
namespace {

// Where the words so far have led.
struct Place {
  const CommandOutline* command = nullptr;
  // The command's own come first, and then those of the commands above it.
  std::vector<FlagOutline> flags;
  // What the next word is the value of, if it is one.
  std::string awaited;

  void Enter(const CommandOutline& entered) {
    command = &entered;
    flags.insert(flags.begin(), entered.flags.begin(), entered.flags.end());
  }

  void Pass(const std::string& word) {
    if (!awaited.empty()) {
      // Bash splits --flag=value into three words.
      if (word != "=") awaited.clear();
      return;
    }
    const auto flag = std::ranges::find_if(
        flags, [&](const FlagOutline& each) { return std::ranges::count(each.names, word) > 0; });
    if (flag != flags.end()) awaited = flag->value;
    const auto named = std::ranges::find(command->subcommands, word, &CommandOutline::name);
    if (named != command->subcommands.end()) Enter(*named);
  }
};

}  // namespace

std::string Completions(const CommandOutline& program, const std::vector<std::string>& words) {
  Place place;
  place.Enter(program);
  for (size_t i = 0; i + 1 < words.size(); ++i) place.Pass(words[i]);

  const std::string typed = words.empty() ? "" : words.back();
  std::string out;
  const auto offer = [&](std::string_view word, std::string_view help) {
    if (word.starts_with(typed)) out.append(word).append("\t").append(help).append("\n");
  };
  if (!place.awaited.empty()) {
    // Capitals stand for something that the user names.
    for (const std::string_view choice : Split(place.awaited, '|')) {
      if (choice == AsciiLower(choice)) offer(choice, "");
    }
  } else if (typed.starts_with('-')) {
    for (const FlagOutline& flag : place.flags) {
      for (const std::string& name : flag.names) offer(name, flag.help);
    }
  } else {
    for (const CommandOutline& command : place.command->subcommands)
      offer(command.name, command.help);
  }
  return out;
}

}  // namespace databuild
