#include "worker/run_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "builders/built_in/built_in.h"
#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/platform/system.h"
#include "core/settings_file.h"
#include "core/text.h"
#include "core/wire.h"
#include "formats/toml_reader.h"
#include "remote/batch.h"

namespace databuild {
namespace {

// The action's own limit ends a tool sooner.
constexpr std::chrono::hours kToolTimeout(24);

bool IsPlain(std::string_view word) {
  return !word.starts_with('-') && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  });
}

// Suffixes and options reach a tool's command line, which the operator alone may shape.
bool IsWellFormed(const BatchJob& sent) {
  const std::vector<InputFile>& files = sent.job.files;
  const auto in_range = [&](const InputLink& link) { return link.file.value_or(0) < files.size(); };
  const auto is_sound = [&](const InputFile& file) {
    return std::ranges::all_of(file.links, in_range);
  };
  const auto is_plain_option = [](const auto& option) {
    const std::string* text = std::get_if<std::string>(&option.second);
    return text == nullptr || IsPlain(*text);
  };
  return !files.empty() && files.size() == sent.inputs.size() && IsPlain(files[0].suffix) &&
         std::ranges::all_of(files, is_sound) &&
         std::ranges::all_of(sent.job.options.values, is_plain_option);
}

Result<CompileOutput> Import(const Builder& builder, const Job& job) {
  DB_ASSIGN(const SplitOutput output, builder.Split(job));
  return CompileOutput{.bytes = Encode(output), .diagnostics = output.diagnostics};
}

Result<CompileOutput> Compile(const Builder& builder, BatchJob sent) {
  if (!IsWellFormed(sent)) return Error(codes::kFarmJob, "a worker does not take such a job", "");
  try {
    for (size_t i = 0; i < sent.inputs.size(); ++i) {
      const uint64_t size = StatusOf(InputFileName(sent.inputs[i])).value_or(FileStatus{}).size;
      DB_TRY(CheckSize(builder.info(), sent.job.files[i].suffix, size));
      DB_ASSIGN(sent.job.files[i].bytes, ReadFile(InputFileName(sent.inputs[i])));
      if (Sha256(sent.job.files[i].bytes) != sent.inputs[i]) {
        return Error(codes::kFarmJob, "an input does not match its digest", "");
      }
    }
    sent.job.threads = std::clamp(sent.job.threads, 1U, AvailableCores());
    DB_ASSIGN(CompileOutput output,
              sent.imports ? Import(builder, sent.job) : builder.Compile(sent.job));
    for (const JobDiagnostic& found : output.diagnostics) {
      if (found.diagnostic.is_error()) return found.diagnostic;
    }
    return output;
  } catch (const std::exception& error) {
    return Error(codes::kBuilderCrashed, fmt::format("the builder failed: {}", error.what()), "");
  }
}

// Empty when this worker has the same builder.
std::string Refusal(const BuilderRegistry& builders, const BuilderId& wanted) {
  const Builder* builder = builders.Find(wanted.type);
  if (builder == nullptr) return fmt::format("its operator has listed no {} tool", wanted.type);
  if (builders.VersionOf(builder->info().type_id) == wanted.version) return "";
  const std::string differences = DescribeVersions(wanted.versions, builder->info().versions);
  return fmt::format("its {} builder has another compiler ID: {}", wanted.type,
                     differences.empty() ? "the type's name or number differs" : differences);
}

Result<BatchResults> Answer(const WorkerOptions& options) {
  DB_ASSIGN(const Bytes bytes, ReadFile(std::string(kJobsFile)));
  std::optional<BatchRequest> request = DecodeBatchRequest(bytes);
  if (!request) return BatchResults{"it has another version of DataBuild"};
  DB_ASSIGN(BuilderRegistry builders, BuiltInBuilders());
  if (builders.Find(request->builder.type) == nullptr && !options.tools_file.empty()) {
    DB_TRY(AddTools(options.tools_file, builders));
    // So that SIGTERM also ends the tool, which has a process group of its own.
    CountStopRequests();
  }
  BatchResults results{Refusal(builders, request->builder)};
  if (!results.refusal.empty()) return results;
  for (BatchJob& job : request->jobs) {
    Result<CompileOutput> output = Compile(*builders.Find(request->builder.type), std::move(job));
    if (Interrupted()) return InterruptedError();
    if (!output.ok()) {
      results.jobs.push_back({output.error()});
      continue;
    }
    DB_TRY(WriteFile(OutputFileName(results.jobs.size()), std::exchange(output->bytes, {}),
                     Durability::kLazy));
    results.jobs.push_back({.output = *std::move(output)});
  }
  return results;
}

}  // namespace

Status AddTools(const std::string& file, BuilderRegistry& builders) {
  DB_ASSIGN(const Bytes bytes, ReadSettingsFile(file));
  const Result<Json> document = ParseToml(bytes);
  if (!document.ok()) return document.error().In(file);
  const Json& tables = (*document)["command"];
  if (!tables.is_null() && !tables.is_array()) {
    return WrongKind("command", tables, "[[command]], with double brackets").In(file);
  }
  KnownDigests digests;
  for (const Json& table : tables.items) {
    const Status added =
        AddCommandBuilder(table, std::string(FolderOf(file)), kToolTimeout, digests, builders);
    if (added.ok()) continue;
    return added.error().In(file).At(added.error().at == Position{} ? table.at : added.error().at);
  }
  return {};
}

Status RunBatch(const WorkerOptions& options) {
  if (options.job_memory > 0) {
    LimitThisProcess(options.job_memory, std::chrono::seconds(options.job_seconds));
  }
  const CancelScope on_sigterm([] { return StopRequests() > 0; });
  DB_ASSIGN(const BatchResults results, Answer(options));
  return WriteFile(std::string(kResultsFile), EncodeBatch(results), Durability::kLazy);
}

}  // namespace databuild
