// Every spelling of a list of words, matched at one offset of a text.
#pragma once
#include <set>
#include <string>
#include <vector>

#include "manifests/gate/secret_text.h"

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
  /// The same for the two bytes after those. Only UTF-16 is ever ruled out.
  const uint8_t* seconds() const { return seconds_.data(); }
  /// A quick test, which is false only if the plain ASCII at the start of `bytes` begins no word.
  bool MayMatchUtf8(std::string_view bytes) const {
    size_t node = 0;
    for (const char byte : bytes) {
      const auto code = static_cast<uint8_t>(byte);
      if (code >= kAscii || code == '\\' || code == '%') return true;
      const size_t child = ascii_children_[node * kAscii + code];
      if (child == 0) return secret::IsGap(code);
      if (is_ending_[child] != 0) return true;
      node = child;
    }
    return false;
  }
  /// Appends the words that start at `begin`, whatever is around them.
  void MatchAt(const secret::Text& text, size_t begin, std::vector<Match>& matches) const;

 private:
  static constexpr size_t kAscii = 128;
  using ByteSet = std::array<bool, 256>;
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
  void MarkPairs();
  void MarkAsciiStart(char32_t code, const ByteSet& first_bytes);

  std::vector<Node> nodes_;
  /// Whether each node has endings, in less memory.
  std::vector<uint8_t> is_ending_;
  /// kAscii for each node, with letters in both cases.
  std::vector<uint32_t> ascii_children_;
  std::vector<uint8_t> starts_;
  std::vector<uint8_t> seconds_;
  /// The folded characters of all the words.
  std::set<char32_t> alphabet_;
  size_t reach_ = 0;
};

}  // namespace databuild
