#include "databuild/project/configurations.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "databuild/project/locale_names.h"

namespace databuild {
namespace {

bool Contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// The indices in `names` that were asked for, in order. The default is the first, and "all" is
// those from `first_of_all` on.
Result<std::vector<size_t>> Pick(std::string_view what, const std::vector<std::string>& asked,
                                 const std::vector<std::string>& names, size_t first_of_all = 0) {
  std::vector<bool> picked(names.size());
  picked[0] = asked.empty();
  const std::string list = Join(asked, ",");
  for (const std::string_view word :
       asked.empty() ? std::vector<std::string_view>() : Split(list, ',')) {
    const std::string wanted = AsciiLower(Trim(word));
    bool known = wanted == "all";
    for (size_t i = 0; i < names.size(); ++i) {
      if (wanted == "all" ? i < first_of_all : AsciiLower(names[i]) != wanted) continue;
      known = picked[i] = true;
    }
    if (!known) {
      return Error(codes::kUnknownConfiguration, fmt::format("unknown {} '{}'", what, word),
                   SuggestName(word, names));
    }
  }
  std::vector<size_t> indices;
  for (size_t i = 0; i < names.size(); ++i) {
    if (picked[i]) indices.push_back(i);
  }
  return indices;
}

Result<std::vector<uint8_t>> PickNumbers(const Axis& axis, const std::vector<std::string>& asked) {
  std::vector<std::string> names = axis.Names();
  names.emplace(names.begin(), kDevName);
  DB_ASSIGN(const auto indices, Pick(axis.name, asked, names, axis.values.empty() ? 0 : 1));
  std::vector<uint8_t> numbers;
  numbers.reserve(indices.size());
  for (const size_t index : indices)
    numbers.push_back(index == 0 ? 0 : axis.values[index - 1].number);
  return numbers;
}

Configuration MakeConfiguration(const Project& project, const Target& target,
                                Environment environment, Specialization audience) {
  std::string name = fmt::format("{}.{}", target.name, EnvironmentName(environment));
  for (const Axis& axis : project.axes) name += "." + axis.NameOf(audience.*axis.field);
  return {name, target, environment, {audience, FallbacksOf(project.locales(), audience.locale)}};
}

Result<std::vector<Configuration>> Combine(const Project& project,
                                           const ConfigurationChoice& choice) {
  std::vector<std::string> target_names;
  for (const Target& target : project.targets) target_names.push_back(target.name);
  DB_ASSIGN(const auto targets, Pick("target", choice.targets, target_names));
  DB_ASSIGN(const auto environments, Pick("environment", choice.environments,
                                          {kEnvironmentNames.begin(), kEnvironmentNames.end()}));
  DB_ASSIGN(const auto platforms, PickNumbers(project.platforms(), choice.audience[0]));
  DB_ASSIGN(const auto regions, PickNumbers(project.regions(), choice.audience[1]));
  DB_ASSIGN(const auto locales, PickNumbers(project.locales(), choice.audience[2]));

  const bool all_platforms = Contains(choice.audience[0], "all");
  std::vector<Configuration> configurations;
  std::vector<uint8_t> unused = platforms;
  for (const size_t index : targets) {
    const Target& target = project.targets[index];
    std::vector<uint8_t> own = platforms;
    std::erase_if(own, [&](uint8_t platform) {
      return platform != 0 && !Contains(target.platforms, project.platforms().NameOf(platform));
    });
    if (own.empty() && all_platforms) own = {0};
    for (const uint8_t platform : own) {
      std::erase(unused, platform);
      for (const size_t environment : environments) {
        for (const uint8_t region : regions) {
          for (const uint8_t locale : locales) {
            configurations.push_back(MakeConfiguration(project, target,
                                                       static_cast<Environment>(environment),
                                                       {platform, region, locale}));
          }
        }
      }
    }
  }
  if (!unused.empty() && !all_platforms) {
    return Error(codes::kUnknownConfiguration,
                 fmt::format("no chosen target has the platform '{}'",
                             project.platforms().NameOf(unused[0])),
                 "pass a --targetplatform that lists it under `platforms`");
  }
  return configurations;
}

}  // namespace

Result<std::vector<Configuration>> EveryConfiguration(const Project& project) {
  const std::vector<std::string> each = {std::string(kDevName), "all"};
  return Combine(project, {{"all"}, {"all"}, {each, each, each}});
}

Result<std::vector<Configuration>> ExpandConfigurations(const Project& project,
                                                        const ConfigurationChoice& choice) {
  if (choice.sets.empty()) return Combine(project, choice);
  std::vector<Configuration> all;
  for (const std::string& name : choice.sets) {
    const auto found = project.configuration_sets.find(name);
    if (found == project.configuration_sets.end()) {
      std::vector<std::string> names;
      for (const auto& [declared, set] : project.configuration_sets) names.push_back(declared);
      return Error(codes::kUnknownConfiguration,
                   fmt::format("there is no [configurations.{}] in {}", name, kProjectFile),
                   SuggestName(name, names));
    }
    ConfigurationChoice merged = choice;
    if (merged.targets.empty()) merged.targets = found->second.targets;
    if (merged.environments.empty()) merged.environments = found->second.environments;
    for (size_t i = 0; i < merged.audience.size(); ++i) {
      if (merged.audience[i].empty()) merged.audience[i] = found->second.audience[i];
    }
    DB_ASSIGN(const std::vector<Configuration> configurations, Combine(project, merged));
    for (const Configuration& configuration : configurations) {
      if (std::ranges::count(all, configuration.name, &Configuration::name) == 0)
        all.push_back(configuration);
    }
  }
  return all;
}

}  // namespace databuild
