// The module's entry point, and the calls that are not about blobs or running actions.
#include <algorithm>

#include "core/platform/host.h"
#include "proto/farm.grpc.pb.h"
#include "proto/remote_execution.grpc.pb.h"
#include "remote/grpc/executions.h"
#include "remote/grpc/statuses.h"

namespace databuild {
namespace {

constexpr std::chrono::seconds kGreetingPatience(5);

class GrpcEndpoint final : public Endpoint {
 public:
  explicit GrpcEndpoint(const EndpointOptions& options) : connection_(options) {}

  Result<ServerInfo> Greet(std::stop_token stop) override {
    reapi::GetCapabilitiesRequest request;
    request.set_instance_name(instance());
    reapi::ServerCapabilities found;
    const std::chrono::seconds timeout = connection_.options().timeout;
    DB_TRY(connection_.Try(
        stop,
        [&](Call& call) {
          return call.Stub<reapi::Capabilities>()->GetCapabilities(call.context(), request, &found);
        },
        connection_.insists ? timeout : std::min(kGreetingPatience, timeout)));
    const reapi::CacheCapabilities& cache = found.cache_capabilities();
    if (found.low_api_version().major() > 2 ||
        std::ranges::count(cache.digest_function(), reapi::DigestFunction::SHA256) == 0) {
      return Error(codes::kFarmUnavailable, "it does not speak version 2 of the API with SHA-256",
                   "configure the server for SHA-256");
    }
    blobs_.KeepTo(cache);
    may_update_ = cache.action_cache_update_capabilities().update_enabled();
    DB_ASSIGN(std::optional<WorkerStatus> worker, AskStatus(stop));
    return ServerInfo{found.execution_capabilities().exec_enabled(), std::move(worker)};
  }

  void Insist() override { connection_.insists = true; }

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
    return executions_.Execute(action, stop);
  }

  bool OnlyQueues() const override { return executions_.OnlyQueues(); }

  Result<std::optional<BlobFolder>> GetResult(const BlobId& action, std::stop_token stop) override {
    reapi::GetActionResultRequest request;
    request.set_instance_name(instance());
    *request.mutable_action_digest() = ToMessage(action);
    std::optional<BlobFolder> outputs;
    DB_TRY(connection_.Try(stop, [&](Call& call) {
      reapi::ActionResult result;
      const grpc::Status status =
          call.Stub<reapi::ActionCache>()->GetActionResult(call.context(), request, &result);
      if (status.ok()) outputs = OutputsOf(result);
      return status.error_code() == grpc::NOT_FOUND ? grpc::Status() : status;
    }));
    return outputs;
  }

  Status PutResult(const BlobId& action, const BlobFolder& outputs, std::stop_token stop) override {
    const reapi::UpdateActionResultRequest request = UpdateOf(action, outputs);
    DB_TRY(connection_.Try(stop, [&](Call& call) { return Update(call, request); }));
    // Some answer a reader's write with OK, and drop it.
    if (may_update_) return {};
    DB_ASSIGN(const std::optional<BlobFolder> stored, GetResult(action, stop));
    if (stored == outputs) return {};
    return Error(codes::kFarmDenied, "it lets this client update nothing in its action cache",
                 "publish with credentials that may write");
  }

  Status KeepResult(const BlobId& action, const BlobFolder& outputs, uint64_t bytes) override {
    constexpr uint64_t kSlowDiskBytesPerSecond = uint64_t{10} << 20;
    reapi::UpdateActionResultRequest request = UpdateOf(action, outputs);
    request.mutable_results_cache_policy()->set_priority(kReservedPriority);
    Status whole;
    DB_TRY(connection_.Try(
        {},
        [&](Call& call) {
          grpc::Status status = Update(call, request);
          if (status.error_code() != grpc::NOT_FOUND) return status;
          whole = Error(codes::kMissingBlob, CauseOf(status),
                        "check the worker's disk and its --store-size, and run this again");
          return grpc::Status();
        },
        connection_.options().timeout * 30 +
            std::chrono::seconds(bytes / kSlowDiskBytesPerSecond)));
    return whole;
  }

  Traffic traffic() const override {
    return {connection_.round_trips, connection_.uploaded_bytes, connection_.downloaded_bytes,
            connection_.damaged_blobs};
  }

 private:
  const std::string& instance() const { return connection_.instance(); }

  reapi::UpdateActionResultRequest UpdateOf(const BlobId& action, const BlobFolder& outputs) const {
    reapi::UpdateActionResultRequest request;
    request.set_instance_name(instance());
    *request.mutable_action_digest() = ToMessage(action);
    for (const auto& [name, id] : outputs) {
      reapi::OutputFile& file = *request.mutable_action_result()->add_output_files();
      file.set_path(name);
      *file.mutable_digest() = ToMessage(id);
    }
    return request;
  }

  static grpc::Status Update(Call& call, const reapi::UpdateActionResultRequest& request) {
    reapi::ActionResult stored;
    return call.Stub<reapi::ActionCache>()->UpdateActionResult(call.context(), request, &stored);
  }

  // Another engine, or a proxy before it, may answer this with any failure.
  Result<std::optional<WorkerStatus>> AskStatus(const std::stop_token& stop) {
    farm::v1::WorkerStatus status;
    grpc::Status answer;
    const Status asked = connection_.Try(stop, [&](Call& call) {
      answer = call.Stub<farm::v1::Worker>()->GetStatus(call.context(), {}, &status);
      const bool lost =
          answer.error_code() == grpc::UNAVAILABLE || answer.error_code() == grpc::CANCELLED;
      return lost ? answer : grpc::Status();
    });
    if (!asked.ok() && asked.error().code == codes::kInterrupted) return asked.error();
    if (!answer.ok()) return std::nullopt;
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
  Executions executions_{connection_, blobs_};
  bool may_update_ = false;
};

}  // namespace
}  // namespace databuild

DATABUILD_EXPORT databuild::Endpoint* DataBuildMakeEndpoint(
    const databuild::EndpointOptions& options) {
  return new databuild::GrpcEndpoint(options);
}
