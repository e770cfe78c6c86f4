#include "manifests/packages/path_pattern.h"

#include "core/made_names.h"
#include "core/path.h"
#include "core/text.h"

namespace databuild {

bool PathPattern::Matches(std::string_view folded) const {
  if (IsWithin(folded, path) || glob.Matches(folded)) return true;
  // Whatever ships or guards an image does so for each of its uses, and a spreadsheet for its rows.
  constexpr std::string_view kBeforeRow = ".csv#";
  const size_t sheet = folded.rfind(kBeforeRow);
  const std::string_view original = sheet != std::string_view::npos
                                        ? folded.substr(0, sheet + kBeforeRow.size() - 1)
                                        : OriginalName(folded);
  return original != folded && Matches(original);
}

std::vector<PathPattern> ReadingsOf(std::string_view file, const std::string& written) {
  std::vector<PathPattern> readings;
  for (const std::string_view folder : {FolderOf(file), std::string_view()}) {
    const std::optional<std::string> path = ResolveName(folder, written);
    if (!path || (!readings.empty() && readings[0].path == Fold(*path))) continue;
    const std::string escaped = ResolveName("", Glob::Escape(folder)).value_or("");
    Result<Glob> glob = Glob::Parse("/" + ResolveName(escaped, written).value_or(""));
    if (!glob.ok()) continue;
    const std::string folded = Fold(*path);
    readings.push_back({folded, folded.substr(0, folded.find_first_of("*?[{")), *std::move(glob)});
  }
  return readings;
}

}  // namespace databuild
