#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/platform/pipe.h"
#include "core/platform/process.h"
#include "core/result.h"

namespace databuild {

/// Its pieces are sent from where they lie and arrive apart, so that a large one is never copied.
/// Each is freed once it is sent.
using ChildMessage = std::vector<Bytes>;

/// A long-lived child that answers one message at a time. It is killed with this object.
class ChildProcess {
 public:
  /// `arguments` starts with the name that the child sees as its own.
  static Result<std::unique_ptr<ChildProcess>> Start(const std::string& program,
                                                     const std::vector<std::string>& arguments);

  /// After an error (codes::kBuilderCrashed, codes::kBuilderTimeout, "interrupted") the child is of
  /// no use.
  Result<ChildMessage> Exchange(ChildMessage request, std::chrono::seconds timeout);

 private:
  ChildProcess(std::unique_ptr<Process> process, Pipe pipe)
      : process_(std::move(process)), pipe_(std::move(pipe)) {}

  std::unique_ptr<Process> process_;
  Pipe pipe_;
};

/// The child's side: answers messages until the parent goes away.
void ServeParent(const std::function<ChildMessage(ChildMessage)>& answer);

}  // namespace databuild
