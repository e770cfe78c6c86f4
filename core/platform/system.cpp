#include "core/platform/system.h"

#include <atomic>
#include <utility>

#include "core/platform/file.h"
#include "core/platform/native.h"

namespace databuild {
namespace {

std::atomic<bool> interrupted;
std::atomic<int> stop_requests;
thread_local const std::function<bool()>* thread_cancelled = nullptr;

}  // namespace

void CatchInterrupts() {
  native::OnInterrupt([] { interrupted = true; }, true);
}

bool Interrupted() {
  return interrupted.load(std::memory_order_relaxed) ||
         (thread_cancelled != nullptr && (*thread_cancelled)());
}

CancelScope::CancelScope(std::function<bool()> cancelled)
    : cancelled_(std::move(cancelled)), outer_(std::exchange(thread_cancelled, &cancelled_)) {}

CancelScope::~CancelScope() { thread_cancelled = outer_; }

void CountStopRequests() {
  native::OnInterrupt([] { ++stop_requests; }, false);
}

int StopRequests() { return stop_requests; }

Diagnostic InterruptedError() {
  return Error(codes::kInterrupted, "interrupted; finished work is kept", "run the command again");
}

Status WriteOutput(ByteView bytes) {
  if (!native::Print(false, bytes)) return IoError("write", "standard output");
  return {};
}

void WriteError(ByteView bytes) { native::Print(true, bytes); }

}  // namespace databuild
