#include "core/platform/child_process.h"

#include <fmt/core.h>
#include <utility>

#include "core/platform/memory.h"
#include "core/platform/system.h"

namespace databuild {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMaxPiece = uint64_t{16} << 30;
constexpr size_t kWorthReturning = size_t{4} << 20;
constexpr uint64_t kMaxPieces = uint64_t{1} << 24;
constexpr size_t kLargestJoined = 65536;

// A shorter job cannot have touched enough memory to be worth returning.
constexpr std::chrono::milliseconds kLongJob(20);

// A message is the count of its pieces, their sizes, and their bytes. A call fails on a closed
// pipe, at the deadline, or on Ctrl-C.
class Channel {
 public:
  Channel(const Pipe& pipe, Clock::time_point deadline) : pipe_(pipe), deadline_(deadline) {}

  bool Send(ChildMessage message) const {
    Bytes joined;
    AppendRaw<uint64_t>(joined, message.size());
    for (const Bytes& piece : message) AppendRaw<uint64_t>(joined, piece.size());
    bool freed_much = false;
    for (Bytes& each : message) {
      const Bytes piece = std::move(each);
      freed_much |= piece.size() >= kWorthReturning;
      if (joined.size() + piece.size() <= kLargestJoined) {
        joined += piece;
      } else if (!SendAll(std::exchange(joined, {})) || !SendAll(piece)) {
        return false;
      }
    }
    if (freed_much) ReturnFreeMemory();
    return SendAll(joined);
  }

  std::optional<ChildMessage> Receive() const {
    Bytes sizes(sizeof(uint64_t), '\0');
    if (!Fill(sizes) || LoadRaw<uint64_t>(sizes, 0) > kMaxPieces) return std::nullopt;
    ChildMessage message(LoadRaw<uint64_t>(sizes, 0));
    sizes.resize(message.size() * sizeof(uint64_t));
    if (!Fill(sizes)) return std::nullopt;
    for (size_t i = 0; i < message.size(); ++i) {
      const auto size = LoadRaw<uint64_t>(sizes, i * sizeof(uint64_t));
      if (size > kMaxPiece) return std::nullopt;
      message[i].resize(size);
      if (!Fill(message[i])) return std::nullopt;
    }
    return message;
  }

 private:
  bool CanWait() const { return !Interrupted() && Clock::now() < deadline_; }

  bool SendAll(ByteView bytes) const {
    return pipe_.Write(bytes, [this] { return CanWait(); });
  }

  bool Fill(std::span<char> bytes) const {
    while (!bytes.empty()) {
      const std::optional<size_t> count = pipe_.Read(bytes, std::chrono::milliseconds(50));
      if (!count || (*count == 0 && !CanWait())) return false;
      bytes = bytes.subspan(*count);
    }
    return true;
  }

  const Pipe& pipe_;
  Clock::time_point deadline_;
};

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    const std::string& program, const std::vector<std::string>& arguments) {
  Handle theirs;
  DB_ASSIGN(Pipe pipe, Pipe::Open(Pipe::Way::kBoth, theirs));
  // Standard output is no use: codecs print to it.
  DB_ASSIGN(auto process,
            Process::Start({.program = program, .arguments = arguments, .streams = {&theirs}}));
  return std::unique_ptr<ChildProcess>(new ChildProcess(std::move(process), std::move(pipe)));
}

Result<ChildMessage> ChildProcess::Exchange(ChildMessage request, std::chrono::seconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const Channel channel(pipe_, deadline);
  if (channel.Send(std::move(request))) {
    if (std::optional<ChildMessage> reply = channel.Receive()) return *std::move(reply);
  }
  const ProcessExit exit = process_->Stop({});
  if (Interrupted()) return InterruptedError();
  if (Clock::now() >= deadline) {
    return Error(codes::kBuilderTimeout, fmt::format("the builder took over {} s", timeout.count()),
                 "save the file again, or raise `timeout` under [build] in databuild.toml");
  }
  return Error(codes::kBuilderCrashed, "the builder " + exit.how,
               "save the file again; if it is sound, report it with the file");
}

void ServeParent(const std::function<ChildMessage(ChildMessage)>& answer) {
  const Pipe pipe = Pipe::ToParent();
  const Channel channel(pipe, Clock::time_point::max());
  while (std::optional<ChildMessage> request = channel.Receive()) {
    const Clock::time_point start = Clock::now();
    ChildMessage reply = answer(*std::move(request));
    // Before the parent makes room for the reply. And the process may idle in a pool next, where no
    // budget counts what its allocator has kept.
    if (Clock::now() - start > kLongJob) ReturnFreeMemory();
    if (!channel.Send(std::move(reply))) return;
  }
}

}  // namespace databuild
