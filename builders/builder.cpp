#include "builders/builder.h"

#include <fmt/core.h>

#include <algorithm>

namespace databuild {

const InputLink* InputFile::Find(LinkKind kind, std::string_view name,
                                 std::optional<std::string_view> role) const {
  for (const InputLink& link : links) {
    if (link.kind == kind && link.name == name && link.role == role.value_or(link.role))
      return &link;
  }
  return nullptr;
}

Settings Builder::Options(const Target&, Environment) const { return {}; }

std::string Builder::OutputSuffix(const Settings&) const { return info_.output_suffix; }

Settings Builder::DefaultsFor(std::string_view, const Settings&) const { return {}; }

bool Builder::Recognizes(std::string_view, ByteView) const { return true; }

Result<ScanOutput> Builder::Scan(const ScanInput&) const { return ScanOutput{}; }

Result<SplitOutput> Builder::Split(const Job&) const { return SplitOutput{}; }

Result<Bytes> Builder::Flatten(const Job&) const {
  return Error(codes::kBuilderCrashed, fmt::format("the {} builder cannot flatten", info_.type),
               "correct the builder");
}

Cost Builder::Estimate(ByteView, uint64_t size, const Settings&) const {
  return {.microseconds = size / 50, .memory_bytes = size * 8};
}

Result<Bytes> Builder::Rewrite(const ScanInput&, const std::vector<Rename>& renames) const {
  const Rename first = renames.empty() ? Rename{} : renames.front();
  return Error(
      codes::kCannotRewrite, fmt::format("the {} builder cannot edit its files", info_.type),
      fmt::format("move the file yourself, and change '{}' to '{}'", first.from, first.to));
}

Settings WithDefaults(const BuilderInfo& info, Settings chosen) {
  for (const SettingSpec& spec : info.settings) {
    chosen.values.try_emplace(spec.name, spec.default_value);
  }
  return chosen;
}

Status CheckSize(const BuilderInfo& info, std::string_view suffix, uint64_t size) {
  static const SizeLimit kOfAnyFile{.bytes = uint64_t{2} << 30};
  const auto own = std::ranges::find_if(
      info.size_limits, [&](const SizeLimit& limit) { return suffix.ends_with(limit.suffix); });
  const SizeLimit& limit = own != info.size_limits.end() ? *own : kOfAnyFile;
  if (size <= limit.bytes || info.copies) return {};
  const uint64_t mebibytes = limit.bytes >> 20;
  return Error(
      limit.code,
      fmt::format("the file has {} bytes, and the {} builder takes {} at most", size, info.type,
                  mebibytes % 1024 == 0 ? fmt::format("{} GiB", mebibytes / 1024)
                                        : fmt::format("{} MiB", mebibytes)),
      R"(split it, or ship it as it is with the rule `type = "Raw"`)");
}

bool BuilderInfo::ReadsAsText(std::string_view suffix) const {
  return std::ranges::any_of(text_suffixes,
                             [&](const std::string& end) { return suffix.ends_with(end); });
}

}  // namespace databuild
