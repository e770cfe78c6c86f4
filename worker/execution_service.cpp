#include <algorithm>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/platform/program.h"
#include "core/platform/system.h"
#include "core/text.h"
#include "proto/remote_execution.grpc.pb.h"
#include "remote/batch.h"
#include "remote/grpc/messages.h"
#include "worker/batch_memory.h"
#include "worker/services.h"

namespace databuild {
namespace {

using google::longrunning::Operation;

// Of the names that `run` uses, none is a path.
bool IsBatchFile(const std::string& name) {
  return !name.empty() && name.size() <= 64 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

// In the form from which a client learns what to upload again.
grpc::Status MissingInput(const BlobId& id) {
  google::rpc::PreconditionFailure failure;
  google::rpc::PreconditionFailure::Violation& violation = *failure.add_violations();
  violation.set_type("MISSING");
  violation.set_subject(ResourceName(id));
  google::rpc::Status status;
  status.set_code(grpc::FAILED_PRECONDITION);
  status.set_message("an input is absent");
  status.add_details()->PackFrom(failure);
  return {grpc::FAILED_PRECONDITION, status.message(), status.SerializeAsString()};
}

// One action, from its digest to its result.
class ActionRun {
 public:
  explicit ActionRun(WorkerState& state) : state_(state) {}

  grpc::Status Load(const reapi::Digest& digest) {
    DB_GRPC_TRY(LoadMessage(digest, action_));
    DB_GRPC_TRY(LoadMessage(action_.command_digest(), command_));
    if (!std::ranges::equal(command_.arguments(), kRunCommand)) {
      return {grpc::PERMISSION_DENIED, "this worker runs only `databuild-worker run`"};
    }
    DB_GRPC_TRY(LoadMessage(action_.input_root_digest(), inputs_));
    if (!std::ranges::all_of(inputs_.files(), IsBatchFile, &reapi::FileNode::name) ||
        !std::ranges::all_of(outputs(), IsBatchFile)) {
      return {grpc::INVALID_ARGUMENT, "an input or output is not a file of `databuild-worker run`"};
    }
    return {};
  }

  uint64_t Memory() const {
    std::map<std::string, BlobId> files;
    for (const reapi::FileNode& file : inputs_.files()) {
      if (const std::optional<BlobId> id = FromMessage(file.digest())) files[file.name()] = *id;
    }
    return BatchMemory(state_.store, files);
  }

  grpc::Status Run(reapi::ExecuteResponse& response) {
    const Result<TemporaryFolder> folder = TemporaryFolder::Create(state_.store.ScratchFolder());
    if (!folder.ok()) return ToGrpc(folder.error());
    for (const reapi::FileNode& file : inputs_.files()) {
      const std::optional<BlobId> id = FromMessage(file.digest());
      if (!id) return BadDigest();
      const Status copied = CopyInput(*id, JoinPath(folder->path(), file.name()));
      if (copied.ok()) continue;
      return copied.error().code == codes::kMissingBlob ? MissingInput(*id)
                                                        : ToGrpc(copied.error());
    }
    const Status ran = RunIn(folder->path(), response);
    if (!ran.ok()) {
      response.mutable_status()->set_code(ToGrpc(ran.error()).error_code());
      response.mutable_status()->set_message(Printable(ran.error().cause));
    }
    return {};
  }

 private:
  const google::protobuf::RepeatedPtrField<std::string>& outputs() const {
    return command_.output_paths().empty() ? command_.output_files() : command_.output_paths();
  }

  grpc::Status LoadMessage(const reapi::Digest& digest, google::protobuf::MessageLite& message) {
    const std::optional<BlobId> id = FromMessage(digest);
    if (!id || id->size > kMaxStoredMessage) return BadDigest();
    const Result<Bytes> bytes = state_.store.Get(*id);
    if (!bytes.ok()) return MissingInput(*id);
    if (message.ParseFromString(*bytes)) return {};
    return {grpc::INVALID_ARGUMENT, "a blob is not a " + message.GetTypeName()};
  }

  Status CopyInput(const BlobId& id, const std::string& path) {
    DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
    DB_TRY(state_.store.Read(id, [&](ByteView piece) { return file.Append(piece); }));
    return file.Commit(Durability::kLazy);
  }

  // This program, whatever PATH the action names, and none of the action's environment.
  Status RunIn(const std::string& folder, reapi::ExecuteResponse& response) {
    const WorkerOptions& options = state_.options;
    const int64_t asked = action_.timeout().seconds();
    const int64_t seconds = asked > 0 ? std::min(asked, options.job_seconds) : options.job_seconds;
    // Its own limit is a second later, and only matters if this process is killed.
    DB_ASSIGN(
        const ProgramExit exit,
        RunProgram({OwnExecutable(), "run", "--tools", options.tools_file, "--job-memory",
                    std::to_string(options.job_memory), "--job-time", std::to_string(seconds + 1)},
                   folder, std::chrono::seconds(seconds)));
    if (exit.timed_out) {
      response.mutable_status()->set_code(grpc::DEADLINE_EXCEEDED);
      response.mutable_status()->set_message("it " + exit.how);
      return {};
    }
    reapi::ActionResult& result = *response.mutable_result();
    result.set_exit_code(exit.succeeded ? 0 : 1);
    result.set_stderr_raw(exit.succeeded ? exit.output : exit.output + "it " + exit.how);
    for (const std::string& name : outputs()) {
      const std::string path = JoinPath(folder, name);
      if (!IsFile(path)) continue;
      DB_ASSIGN(const File file, File::OpenToRead(path));
      BlobId id;
      DB_ASSIGN(id.digest, DigestOfFile(path));
      DB_ASSIGN(id.size, file.Size());
      DB_TRY(state_.store.Write(id, [&](const ByteSink& sink) { return file.Stream(sink); }));
      reapi::OutputFile& output = *result.add_output_files();
      output.set_path(name);
      *output.mutable_digest() = ToMessage(id);
    }
    return {};
  }

  WorkerState& state_;
  reapi::Action action_;
  reapi::Command command_;
  reapi::Directory inputs_;
};

// An action lives as long as its call, so a client that goes away frees its slot. Results are not
// cached: only a publish adds to what others reuse.
class ExecutionService final : public reapi::Execution::Service {
 public:
  explicit ExecutionService(WorkerState& state) : state_(state) {}

  grpc::Status Execute(grpc::ServerContext* call, const reapi::ExecuteRequest* request,
                       grpc::ServerWriter<Operation>* writer) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kExecute));
    if (state_.options.slots == 0) return {grpc::UNIMPLEMENTED, "this worker is only a cache"};
    ActionRun run(state_);
    DB_GRPC_TRY(run.Load(request->action_digest()));
    const auto cancelled = [call] { return call->IsCancelled(); };
    const uint64_t memory = run.Memory();
    switch (state_.slots.Acquire(cancelled, memory)) {
      case Slots::Admission::kCancelled:
        return grpc::Status::CANCELLED;
      case Slots::Admission::kDraining:
        return {grpc::UNAVAILABLE, "it is shutting down"};
      case Slots::Admission::kQueueFull:
        return {grpc::RESOURCE_EXHAUSTED, "its queue is full"};
      case Slots::Admission::kAdmitted:
        break;
    }
    reapi::ExecuteResponse response;
    const CancelScope scope(cancelled);
    grpc::Status status = run.Run(response);
    state_.slots.Release(memory);
    if (!status.ok()) return status;
    Operation operation;
    operation.set_name("operations/" + request->action_digest().hash());
    operation.set_done(true);
    operation.mutable_response()->PackFrom(response);
    writer->Write(operation);
    return {};
  }

  grpc::Status WaitExecution(grpc::ServerContext* call, const reapi::WaitExecutionRequest*,
                             grpc::ServerWriter<Operation>*) override {
    DB_GRPC_TRY(state_.Admit(*call, Role::kExecute));
    return {grpc::NOT_FOUND, "an operation ends with its call; execute the action again"};
  }

 private:
  WorkerState& state_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeExecutionService(WorkerState& state) {
  return std::make_unique<ExecutionService>(state);
}

}  // namespace databuild
