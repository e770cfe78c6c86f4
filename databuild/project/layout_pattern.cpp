#include "databuild/project/layout_pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "databuild/project/locale_names.h"

namespace databuild {
namespace {

std::string Placeholder(const Axis& axis) { return "{" + axis.name + "}"; }

bool IsLetterAt(std::string_view text, size_t at) {
  return at < text.size() && text[at] >= 'a' && text[at] <= 'z';
}

}  // namespace

Result<std::optional<LayoutPattern>> LayoutPattern::Parse(const Project& project,
                                                          std::string pattern) {
  LayoutPattern layout;
  pattern = AsciiLower(pattern);
  for (const Axis& axis : project.axes) {
    const size_t first = pattern.find(Placeholder(axis));
    if (first == std::string::npos) continue;
    if (first != pattern.rfind(Placeholder(axis))) {
      return Error(codes::kBadGlob, fmt::format("{} appears twice", Placeholder(axis)),
                   "keep one of them");
    }
    layout.axes_.push_back(&axis);
  }
  if (layout.axes_.empty()) return std::nullopt;
  DB_ASSIGN(layout.glob_, Glob::Parse(pattern));
  return std::optional(std::move(layout));
}

// Tries each place where a value of each axis stands in the name, the longest value first.
bool LayoutPattern::Substitute(size_t axis, std::string& name,
                               Specialization& specialization) const {
  if (axis == axes_.size()) return glob_.Matches(Fold(name));
  const std::string loose = LooseName(name);
  std::vector<std::tuple<size_t, size_t, uint8_t>> places;
  for (const Axis::Value& value : axes_[axis]->values) {
    const std::string wanted = LooseName(value.name);
    for (size_t at = loose.find(wanted); at != std::string::npos; at = loose.find(wanted, at + 1)) {
      if (!IsLetterAt(loose, at - 1) && !IsLetterAt(loose, at + wanted.size()))
        places.emplace_back(wanted.size(), at, value.number);
    }
  }
  std::ranges::sort(places, std::greater());
  for (const auto& [length, at, number] : places) {
    std::string candidate = std::string(name).replace(at, length, Placeholder(*axes_[axis]));
    if (!Substitute(axis + 1, candidate, specialization)) continue;
    name = std::move(candidate);
    specialization.*axes_[axis]->field = number;
    return true;
  }
  return false;
}

bool LayoutPattern::Apply(std::string& name, Specialization& specialization) const {
  if (!Substitute(0, name, specialization)) return false;
  for (const Axis* axis : axes_) {
    const std::string folder = "/" + Placeholder(*axis) + "/";
    if (const size_t at = ("/" + name).find(folder); at != std::string::npos)
      name.erase(at, folder.size() - 1);
  }
  return true;
}

}  // namespace databuild
