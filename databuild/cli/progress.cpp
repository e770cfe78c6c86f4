#include "databuild/cli/progress.h"

#include <fmt/core.h>

#include "core/platform/system.h"
#include "core/text.h"
#include "databuild/cli/output.h"

namespace databuild {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBarWidth = 24;
// Off a terminal, a longer phase prints one line a second.
constexpr size_t kMostStepsListed = 100;
constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress() : terminal_width_(IsQuiet() ? std::nullopt : TerminalWidth()) {}

void Progress::Waiting() {
  if (!IsQuiet()) WriteError("Waiting for another build of this project to finish\n");
}

void Progress::StartPhase(std::string_view verb, size_t steps) {
  const std::lock_guard lock(mutex_);
  verb_ = verb;
  steps_ = steps;
  done_ = 0;
  next_update_ = Clock::now() + (terminal_width_ ? 0s : 1s);
  if (terminal_width_ && steps > 0) DrawBar("");
}

void Progress::Advance(std::string_view path) {
  if (IsQuiet()) return;
  const std::lock_guard lock(mutex_);
  ++done_;
  const bool lists_all = !terminal_width_ && steps_ <= kMostStepsListed && verb_ == "Compiling";
  if (!lists_all && Clock::now() < next_update_) return;
  next_update_ = Clock::now() + (terminal_width_ ? 80ms : 1000ms);
  if (terminal_width_) return DrawBar(path);
  WriteError(fmt::format("[{}/{}] {} {}\n", done_, steps_, verb_, Printable(path)));
}

void Progress::DrawBar(std::string_view path) {
  const std::string bar(done_ * kBarWidth / steps_, '=');
  const std::string line =
      fmt::format("{} [{:{}}] {}/{} {}", verb_, bar, kBarWidth, done_, steps_, Printable(path));
  // Wrapping is off while the line is written, so the terminal cuts it, wide characters and all.
  WriteError(fmt::format("{}\x1b[?7l{:.{}}\x1b[?7h", kClearLine, line, *terminal_width_ - 1));
}

void Progress::EndPhase() {
  const std::lock_guard lock(mutex_);
  if (terminal_width_ && steps_ > 0) WriteError(kClearLine);
}

}  // namespace databuild
