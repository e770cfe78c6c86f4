#include "core/platform/pipe.h"

#include <algorithm>

#include "core/platform/file.h"
#include "core/platform/identity.h"
#include "core/platform/windows/win32.h"

namespace databuild {
namespace {

constexpr DWORD kBuffered = 65536;
constexpr size_t kLargestTransfer = size_t{1} << 20;

// Of a read or a write that has been asked for. It is cancelled once `keep_waiting` says no.
std::optional<size_t> Finish(HANDLE pipe, OVERLAPPED& request, bool done, DWORD step,
                             const std::function<bool()>& keep_waiting) {
  if (!done && GetLastError() != ERROR_IO_PENDING) return std::nullopt;
  while (!done && WaitForSingleObject(request.hEvent, step) == WAIT_TIMEOUT) {
    if (keep_waiting()) continue;
    CancelIoEx(pipe, &request);
    break;
  }
  DWORD count = 0;
  if (GetOverlappedResult(pipe, &request, &count, TRUE)) return count;
  return GetLastError() == ERROR_OPERATION_ABORTED ? std::optional<size_t>(0) : std::nullopt;
}

Handle NewEvent() { return win32::Own(CreateEventW(nullptr, TRUE, FALSE, nullptr)); }

}  // namespace

// A named pipe, as a wait on a nameless one cannot be given up.
Result<Pipe> Pipe::Open(Way way, Handle& theirs) {
  const std::wstring name = win32::Wide(R"(\\.\pipe\databuild-)" + RandomHex(16));
  Handle ours = win32::Own(CreateNamedPipeW(
      name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_REJECT_REMOTE_CLIENTS, 1, kBuffered, kBuffered, 0, nullptr));
  if (ours.is_open()) {
    theirs = win32::Own(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                    OPEN_EXISTING, way == Way::kBoth ? FILE_FLAG_OVERLAPPED : 0,
                                    nullptr));
  }
  if (!theirs.is_open()) return IoError("make", "a pipe");
  return Pipe(std::move(ours));
}

// The parent's job object ends this process with it.
Pipe Pipe::ToParent() {
  Handle ours = win32::Own(GetStdHandle(STD_INPUT_HANDLE));
  SetStdHandle(STD_INPUT_HANDLE, nullptr);
  return Pipe(std::move(ours));
}

std::optional<size_t> Pipe::Read(std::span<char> buffer, std::chrono::milliseconds timeout,
                                 const Handle* /*other*/) const {
  const Handle event = NewEvent();
  OVERLAPPED request{.hEvent = win32::Raw(event)};
  const bool done = ::ReadFile(win32::Raw(handle_), buffer.data(),
                               std::min(buffer.size(), kLargestTransfer), nullptr, &request);
  return Finish(win32::Raw(handle_), request, done, timeout.count(), [] { return false; });
}

bool Pipe::Write(ByteView bytes, const std::function<bool()>& keep_waiting) const {
  const Handle event = NewEvent();
  while (!bytes.empty()) {
    OVERLAPPED request{.hEvent = win32::Raw(event)};
    const bool done = ::WriteFile(win32::Raw(handle_), bytes.data(),
                                  std::min(bytes.size(), kLargestTransfer), nullptr, &request);
    const size_t count = Finish(win32::Raw(handle_), request, done, 50, keep_waiting).value_or(0);
    if (count == 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace databuild
