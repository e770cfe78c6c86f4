#include "manifests/patches/patch_delta.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "manifests/bundles/bundle_cuts.h"

namespace databuild {
namespace {

// A shorter copy would save next to nothing.
constexpr size_t kMinCopy = 32;

struct Match {
  size_t from = 0;
  size_t to = 0;
  size_t size = 0;
};

// Finds the runs that two files share from their landmarks: places where the rolling hash starts
// with zeros. It needs no block boundaries, which an encrypted bundle does not show.
class Matcher {
 public:
  Matcher(ByteView before, ByteView after)
      : before_(before),
        after_(after),
        // One in 128 bytes, but no more than about 4 million in all.
        shift_(64 - std::max(7, static_cast<int>(std::bit_width(before.size())) - 22)) {
    Scan(before_, 0, [&](uint64_t hash, size_t at) {
      landmarks_.emplace_back(hash, at);
      return false;
    });
    std::ranges::sort(landmarks_);
  }

  // The next run after `last`. At the end, an empty one there.
  Match Next(const Match& last) const {
    const size_t start = last.to + last.size;
    const size_t old_start = last.from + last.size;
    Match match = Extend(old_start, start, start);
    if (match.size >= kMinCopy) return match;
    const bool found = Scan(after_, start, [&](uint64_t hash, size_t at) {
      // Of equal landmarks, the next in the old file is most likely the same one.
      auto mark = std::ranges::lower_bound(landmarks_, std::pair(hash, old_start));
      if ((mark == landmarks_.end() || mark->first != hash) && mark != landmarks_.begin()) --mark;
      if (mark == landmarks_.end() || mark->first != hash) return false;
      match = Extend(mark->second, at, start);
      return match.size >= kMinCopy;
    });
    return found ? match : Match{0, after_.size(), 0};
  }

 private:
  template <typename Visit>
  bool Scan(ByteView bytes, size_t start, Visit visit) const {
    uint64_t hash = 0;
    size_t quiet_until = start + GearHash::kWindow;
    for (size_t at = start; at < bytes.size(); ++at) {
      hash = gear_.Roll(hash, bytes[at]);
      if (hash >> shift_ != 0 || at < quiet_until) continue;
      if (visit(hash, at)) return true;
      quiet_until = at + kMinCopy;
    }
    return false;
  }

  Match Extend(size_t from, size_t to, size_t earliest) const {
    while (from > 0 && to > earliest && before_[from - 1] == after_[to - 1]) {
      --from;
      --to;
    }
    const ByteView rest = before_.substr(from);
    const auto end = std::ranges::mismatch(rest, after_.substr(to)).in1;
    return {from, to, static_cast<size_t>(end - rest.begin())};
  }

  ByteView before_;
  ByteView after_;
  int shift_;
  GearHash gear_{0};
  std::vector<std::pair<uint64_t, size_t>> landmarks_;
};

std::optional<ByteView> Take(ByteView& patch, uint64_t size) {
  if (size > patch.size()) return std::nullopt;
  const ByteView taken = patch.substr(0, size);
  patch.remove_prefix(size);
  return taken;
}

struct Step {
  uint64_t new_size = 0;
  uint64_t copy_from = 0;
  uint64_t copy_size = 0;
};

}  // namespace

Status WriteDelta(ByteView before, ByteView after, const ByteSink& sink) {
  const Matcher matcher(before, after);
  Match match;
  for (size_t done = 0; done < after.size(); done = match.to + match.size) {
    match = matcher.Next(match);
    Bytes step;
    AppendRaw(step, Step{match.to - done, match.from, match.size});
    DB_TRY(sink(step));
    DB_TRY(sink(after.substr(done, match.to - done)));
  }
  return {};
}

Status ApplyDelta(ByteView before, uint64_t size, ByteView& patch, const ByteSink& sink) {
  while (size > 0) {
    const std::optional<ByteView> head = Take(patch, sizeof(Step));
    if (!head) return DamagedPatch();
    const auto step = LoadRaw<Step>(*head, 0);
    const std::optional<ByteView> added = Take(patch, step.new_size);
    if (!added || step.copy_from > before.size() ||
        step.copy_size > before.size() - step.copy_from || step.new_size + step.copy_size > size)
      return DamagedPatch();
    DB_TRY(sink(*added));
    DB_TRY(sink(before.substr(step.copy_from, step.copy_size)));
    size -= step.new_size + step.copy_size;
  }
  return {};
}

Diagnostic DamagedPatch() {
  return Error(codes::kBadPatch, "this patch is damaged or cut off",
               "fetch it again, or make it again with `databuild package patch`");
}

}  // namespace databuild
