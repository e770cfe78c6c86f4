// The module's entry point, and the calls that are not about blobs.
#include <algorithm>

#include "core/text.h"
#include "proto/farm.grpc.pb.h"
#include "remote/grpc/blob_transfer.h"

namespace databuild {
namespace {

using google::longrunning::Operation;

constexpr std::chrono::seconds kGreetingPatience(5);
// An action may queue and run for long. One that is late is built here, and its call then stopped.
constexpr std::chrono::hours kExecutionPatience(24);
constexpr int kMaxReconnections = 3;
constexpr size_t kMaxComplaint = 500;

BlobFolder OutputsOf(const reapi::ActionResult& result) {
  BlobFolder outputs;
  for (const reapi::OutputFile& file : result.output_files()) {
    if (const std::optional<BlobId> id = FromMessage(file.digest())) outputs[file.path()] = *id;
  }
  return outputs;
}

ActionOutcome OutcomeOf(const Operation& operation) {
  reapi::ExecuteResponse response;
  if (!operation.response().UnpackTo(&response)) {
    return {.exit_code = -1, .complaint = operation.error().message().substr(0, kMaxComplaint)};
  }
  if (response.status().code() != grpc::OK) {
    return {.exit_code = -1, .complaint = response.status().message().substr(0, kMaxComplaint)};
  }
  const std::string_view said = Trim(response.result().stderr_raw());
  return {response.result().exit_code(), OutputsOf(response.result()),
          std::string(said.substr(said.size() - std::min(said.size(), kMaxComplaint)))};
}

class GrpcEndpoint final : public Endpoint {
 public:
  explicit GrpcEndpoint(const EndpointOptions& options) : connection_(options) {}

  Result<ServerInfo> Greet(std::stop_token stop) override {
    reapi::GetCapabilitiesRequest request;
    request.set_instance_name(instance());
    reapi::ServerCapabilities found;
    Call call(connection_, stop, std::min(kGreetingPatience, connection_.options().timeout));
    DB_TRY(call.Check(reapi::Capabilities::NewStub(connection_.channel())
                          ->GetCapabilities(call.context(), request, &found)));
    const reapi::CacheCapabilities& cache = found.cache_capabilities();
    if (found.low_api_version().major() > 2 ||
        std::ranges::count(cache.digest_function(), reapi::DigestFunction::SHA256) == 0) {
      return Error(codes::kFarmUnavailable, "it does not speak version 2 of the API with SHA-256",
                   "configure the server for SHA-256");
    }
    blobs_.LimitBatches(cache.max_batch_total_size_bytes());
    for (const auto& range : cache.cache_priority_capabilities().priorities()) {
      keep_priority_ = std::min(keep_priority_, range.min_priority());
    }
    return ServerInfo{found.execution_capabilities().exec_enabled(), AskStatus(stop)};
  }

  Result<std::vector<BlobId>> FindMissing(const std::vector<BlobId>& ids,
                                          std::stop_token stop) override {
    return blobs_.FindMissing(ids, stop);
  }

  Status Upload(const std::vector<OutgoingBlob>& blobs, std::stop_token stop) override {
    return blobs_.Upload(blobs, stop);
  }

  Status Download(const std::vector<BlobId>& ids, BlobStore& into, std::stop_token stop) override {
    return blobs_.Download(ids, into, stop);
  }

  EncodedAction Describe(const ActionSpec& spec) const override {
    reapi::Command command;
    for (const std::string& argument : spec.arguments) command.add_arguments(argument);
    for (const auto& [name, value] : spec.environment) {
      reapi::Command::EnvironmentVariable& variable = *command.add_environment_variables();
      variable.set_name(name);
      variable.set_value(value);
    }
    for (const std::string& output : std::set(spec.outputs.begin(), spec.outputs.end())) {
      command.add_output_files(output);
      command.add_output_paths(output);
    }
    reapi::Action action;
    for (const auto& [name, value] : spec.properties) {
      reapi::Platform::Property& property = *command.mutable_platform()->add_properties();
      property.set_name(name);
      property.set_value(value);
      *action.mutable_platform()->add_properties() = property;
    }
    reapi::Directory root;
    for (const auto& [name, id] : spec.inputs) {
      reapi::FileNode& file = *root.add_files();
      file.set_name(name);
      *file.mutable_digest() = ToMessage(id);
    }
    EncodedAction encoded;
    const auto add = [&](const google::protobuf::MessageLite& message) {
      return encoded.blobs.emplace_back(OutgoingBlob::Of(message.SerializeAsString())).id;
    };
    *action.mutable_command_digest() = ToMessage(add(command));
    *action.mutable_input_root_digest() = ToMessage(add(root));
    if (spec.timeout) {
      action.mutable_timeout()->set_seconds(spec.timeout->count());
      action.set_do_not_cache(true);
    }
    encoded.id = add(action);
    return encoded;
  }

  Result<ActionOutcome> Execute(const BlobId& action, std::stop_token stop) override {
    reapi::ExecuteRequest request;
    request.set_instance_name(instance());
    request.set_skip_cache_lookup(true);
    *request.mutable_action_digest() = ToMessage(action);
    reapi::WaitExecutionRequest again;
    for (int attempt = 0;; ++attempt) {
      Call call(connection_, stop, kExecutionPatience);
      const auto reader = attempt == 0 ? execution_->Execute(call.context(), request)
                                       : execution_->WaitExecution(call.context(), again);
      std::optional<ActionOutcome> outcome;
      for (Operation operation; reader->Read(&operation);) {
        again.set_name(operation.name());
        if (!operation.done()) continue;
        outcome = OutcomeOf(operation);
        call.context()->TryCancel();
      }
      const grpc::Status status = reader->Finish();
      if (outcome) return *outcome;
      if (status.error_code() == grpc::FAILED_PRECONDITION) {
        return ActionOutcome{.exit_code = -1, .complaint = "it evicted an input"};
      }
      // A cluster's front end may close a stream while the action goes on.
      const bool resumable = status.ok() || status.error_code() == grpc::UNAVAILABLE;
      if (resumable && !again.name().empty() && attempt < kMaxReconnections) continue;
      DB_TRY(call.Check(status));
      return ActionOutcome{.exit_code = -1, .complaint = "it never finished the action"};
    }
  }

  Result<std::optional<BlobFolder>> GetResult(const BlobId& action, std::stop_token stop) override {
    reapi::GetActionResultRequest request;
    request.set_instance_name(instance());
    *request.mutable_action_digest() = ToMessage(action);
    reapi::ActionResult result;
    Call call(connection_, stop);
    const grpc::Status status = results_->GetActionResult(call.context(), request, &result);
    if (status.error_code() == grpc::NOT_FOUND) return std::nullopt;
    DB_TRY(call.Check(status));
    return std::optional(OutputsOf(result));
  }

  Status PutResult(const BlobId& action, const BlobFolder& outputs, bool keep,
                   std::stop_token stop) override {
    reapi::UpdateActionResultRequest request;
    request.set_instance_name(instance());
    *request.mutable_action_digest() = ToMessage(action);
    for (const auto& [name, id] : outputs) {
      reapi::OutputFile& file = *request.mutable_action_result()->add_output_files();
      file.set_path(name);
      *file.mutable_digest() = ToMessage(id);
    }
    if (keep) request.mutable_results_cache_policy()->set_priority(keep_priority_);
    reapi::ActionResult stored;
    // Keeping a build waits for the server's disk.
    Call call(connection_, stop, connection_.options().timeout * (keep ? 30 : 1));
    return call.Check(results_->UpdateActionResult(call.context(), request, &stored));
  }

  Traffic traffic() const override {
    return {connection_.round_trips, connection_.uploaded_bytes, connection_.downloaded_bytes,
            connection_.damaged_blobs};
  }

 private:
  const std::string& instance() const { return connection_.options().address.instance; }

  std::optional<WorkerStatus> AskStatus(const std::stop_token& stop) {
    farm::v1::WorkerStatus status;
    Call call(connection_, stop, kGreetingPatience);
    const auto worker = farm::v1::Worker::NewStub(connection_.channel());
    if (!worker->GetStatus(call.context(), {}, &status).ok()) return std::nullopt;
    return WorkerStatus{.version = status.version(),
                        .draining = status.draining(),
                        .slots = status.slots(),
                        .running = status.running(),
                        .queued = status.queued(),
                        .actions_run = status.actions_run(),
                        .requests = status.requests(),
                        .hits = status.hits(),
                        .misses = status.misses(),
                        .stored_bytes = status.stored_bytes(),
                        .reserved_bytes = status.reserved_bytes(),
                        .store_limit = status.store_limit(),
                        .blobs_received = status.blobs_received()};
  }

  Connection connection_;
  BlobTransfer blobs_{connection_};
  std::unique_ptr<reapi::Execution::Stub> execution_ =
      reapi::Execution::NewStub(connection_.channel());
  std::unique_ptr<reapi::ActionCache::Stub> results_ =
      reapi::ActionCache::NewStub(connection_.channel());
  int32_t keep_priority_ = 0;
};

}  // namespace
}  // namespace databuild

extern "C" __attribute__((visibility("default"))) databuild::Endpoint* DataBuildMakeEndpoint(
    const databuild::EndpointOptions& options) {
  return new databuild::GrpcEndpoint(options);
}
