#include "runtime/client/reporter.h"

namespace databuild::client {
namespace {

// A fault that fires in every frame must not fill memory while the server is away.
constexpr size_t kLongestQueue = 1024;
constexpr size_t kLongestMessage = 4096;

int64_t Microseconds(Clock::duration time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time).count();
}

}  // namespace

Reporter::Reporter(std::unique_ptr<Http> server, std::string session, Clock::duration open_time)
    : server_(std::move(server)), session_(std::move(session)), open_time_(open_time) {
  if (server_) thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void Reporter::Assert(std::string_view code, std::string_view asset, std::string_view message) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= kLongestQueue) {
    if (failure_.ok())
      failure_ =
          Error(codes::kServerUnavailable, "assertions came faster than they could be sent", "");
    return;
  }
  Queue("assertions", Json::Object()
                          .Add("session", session_)
                          .Add("code", code)
                          .Add("asset", asset)
                          .Add("message", message.substr(0, kLongestMessage)));
}

void Reporter::RecordLoad(const std::string& package, const Digest& manifest,
                          Clock::duration time) {
  const std::lock_guard lock(mutex_);
  times_[package] = time;
  timed_manifest_ = manifest;
}

Status Reporter::Flush(Milliseconds timeout) {
  std::unique_lock lock(mutex_);
  if (const std::optional<Digest> manifest = std::exchange(timed_manifest_, std::nullopt)) {
    Json packages = Json::Object();
    for (const auto& [name, time] : times_) packages.Add(name, Microseconds(time));
    Queue("load-times", Json::Object()
                            .Add("manifest", manifest->Hex())
                            .Add("open_microseconds", Microseconds(open_time_))
                            .Add("packages", std::move(packages)));
  }
  if (!changed_.wait_for(lock, timeout, [&] { return queue_.empty(); }))
    return Error(codes::kServerUnavailable, "some reports have not yet been sent", "wait longer");
  return std::exchange(failure_, {});
}

void Reporter::Queue(std::string path, const Json& body) {
  if (!server_) return;
  queue_.push_back({std::move(path), WriteJson(body)});
  changed_.notify_all();
}

void Reporter::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const HttpRequest request = queue_.front();
    lock.unlock();
    const Result<HttpReply> reply = server_->Send(request, stop);
    lock.lock();
    if (!reply.ok() && failure_.ok()) failure_ = reply.error();
    queue_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace databuild::client
