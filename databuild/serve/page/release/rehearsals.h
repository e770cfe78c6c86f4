#pragma once
#include <atomic>

#include "databuild/serve/page/release/rehearsal.h"

namespace databuild::serve {

/// Rehearses the releases that pages are asking about, on a thread of its own and between the live
/// build's rounds, and keeps the last few answers. Any thread may call any method.
class Rehearsals {
 public:
  /// `audit` is what the server's flags would make of `package audit`, as a WayOut::kRehearsal.
  Rehearsals(LiveBuild& build, Blobs& blobs, BuildRequest audit);

  struct State {
    /// The last one, or null.
    std::shared_ptr<const Release> release;
    /// Nothing that it rests on has changed since.
    bool is_current = false;
    Rehearsal::Progress progress;
  };
  /// Waits only a moment. The work goes on for as long as the question is repeated.
  State Ask(const ReleaseQuestion& question);
  /// No answer so far is current any more.
  void Distrust() { ++distrusts_; }

 private:
  using Clock = std::chrono::steady_clock;
  /// All but `rehearsal`, whose turns are the thread's, is guarded by mutex_.
  struct Inquiry {
    std::optional<Rehearsal> rehearsal;
    Clock::time_point asked;
    bool is_due = false;
    Rehearsal::Progress progress;
    std::shared_ptr<const Release> release;
    Hash basis;
  };

  std::shared_ptr<Inquiry> InquiryInto(const ReleaseQuestion& question);
  State Look(Inquiry& inquiry);
  /// Of all that an answer rests on.
  Hash BasisOf(const Inquiry& inquiry) const;
  /// Null on a stop.
  std::shared_ptr<Inquiry> WaitForWork(const std::stop_token& stop);
  void Loop(const std::stop_token& stop);
  /// Returns whether it gave an answer.
  bool TakeTurn(Inquiry& inquiry, const std::stop_token& stop);

  LiveBuild& build_;
  Blobs& blobs_;
  const BuildRequest audit_;
  std::atomic<uint64_t> distrusts_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// The one that was asked last is first. Guarded by mutex_.
  std::vector<std::shared_ptr<Inquiry>> inquiries_;
  std::jthread thread_;
};

}  // namespace databuild::serve
