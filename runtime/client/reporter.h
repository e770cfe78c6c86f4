#pragma once
#include <deque>
#include <map>
#include <thread>

#include "core/digest.h"
#include "runtime/client/http.h"

namespace databuild::client {

/// Sends assertions and load times from a thread of its own. Threads may share one.
class Reporter {
 public:
  /// With no server, it drops them.
  Reporter(std::unique_ptr<Http> server, std::string session, Clock::duration open_time);

  void Assert(std::string_view code, std::string_view asset, std::string_view message);
  void RecordLoad(const std::string& package, const Digest& manifest, Clock::duration time);
  /// The load times go as one record, since the report keeps only so many.
  Status Flush(Milliseconds timeout);

 private:
  void Queue(std::string path, const Json& body);
  void Run(const std::stop_token& stop);

  const std::unique_ptr<Http> server_;
  const std::string session_;
  const Clock::duration open_time_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Guarded by mutex_. The first of the queue is being sent.
  std::deque<HttpRequest> queue_;
  Status failure_;
  std::map<std::string, Clock::duration> times_;
  /// That of the latest time that has not been sent.
  std::optional<Digest> timed_manifest_;
  std::jthread thread_;
};

}  // namespace databuild::client
