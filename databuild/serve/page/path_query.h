#pragma once
#include <algorithm>

#include "core/text.h"

namespace databuild::serve {

/// What is typed in a search box: words that a path must all hold, in any letter case.
class PathQuery {
 public:
  explicit PathQuery(std::string_view typed) {
    const std::string folded = Fold(typed);
    for (const std::string_view word : Split(folded, ' ')) {
      if (!word.empty()) words_.emplace_back(word);
    }
  }

  bool MatchesAll() const { return words_.empty(); }
  bool Matches(std::string_view folded_path) const {
    return std::ranges::all_of(words_, [&](const std::string& word) {
      return folded_path.find(word) != std::string_view::npos;
    });
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace databuild::serve
