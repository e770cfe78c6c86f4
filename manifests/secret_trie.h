// Every spelling of a list of words, matched at one offset of a text.
#pragma once
#include <string>
#include <vector>

#include "manifests/secret_text.h"

namespace databuild {

class SecretTrie {
 public:
  struct Match {
    size_t word = 0;
    size_t end = 0;
  };

  explicit SecretTrie(const std::vector<std::string>& words);

  bool empty() const { return nodes_.size() == 1; }
  /// No match has more bytes.
  size_t reach() const { return reach_; }
  /// For two bytes, the first being the low one: a bit for each Encoding in which a match may start
  /// with them. This spares nearly every offset a walk of the trie.
  const uint8_t* starts() const { return starts_.data(); }
  /// Appends the words that start at `begin`, whatever is around them.
  void MatchAt(const secret::Text& text, size_t begin, std::vector<Match>& matches) const;

 private:
  struct Ending {
    size_t word = 0;
    /// A bit for each depth, modulo 64, at which the word may have a gap.
    uint64_t gaps = 0;
  };
  struct Node {
    bool may_gap = false;
    std::vector<Ending> endings;
    std::vector<std::pair<char32_t, uint32_t>> wide_children;
  };

  void Add(size_t word, const std::u32string& spelling);
  uint32_t AddChild(uint32_t node, char32_t code);
  /// Zero, which is the root, if there is none.
  uint32_t Child(uint32_t node, char32_t code) const;
  void MarkStarts();
  void MarkStart(char32_t code, uint32_t node);

  std::vector<Node> nodes_;
  /// 128 for each node.
  std::vector<uint32_t> ascii_children_;
  std::vector<uint8_t> starts_;
  size_t reach_ = 0;
};

}  // namespace databuild
