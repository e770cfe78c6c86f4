#include "databuild/jobs/job_runner.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "core/platform/system.h"
#include "core/wire.h"
#include "databuild/project/open_project.h"

namespace databuild {
namespace {

struct ScanStep {
  static constexpr char kTag = 's';
  using Input = ScanInput;
  using Output = ScanOutput;
  static constexpr auto kMethod = &Builder::Scan;
};

struct SplitStep {
  static constexpr char kTag = 'p';
  using Input = Job;
  using Output = SplitOutput;
  static constexpr auto kMethod = &Builder::Split;
};

struct CompileStep {
  static constexpr char kTag = 'c';
  using Input = Job;
  using Output = CompileOutput;
  static constexpr auto kMethod = &Builder::Compile;
};

Diagnostic Crashed(std::string_view how) {
  return Error(codes::kBuilderCrashed, fmt::format("the builder failed: {}", how),
               "save the file again; if it is sound, report it with the file");
}

Diagnostic OutOfMemory() {
  return Error(codes::kTooLarge, "there is not enough memory to build the file",
               R"(split it, or ship it as it is with the rule `type = "Raw"`)");
}

// Under `databuild compare`, the stack that a builder is about to use gets the heap's fill.
[[gnu::noinline]] void FillStack(char fill) {
  std::array<char, size_t{128} << 10> area;
  area.fill(fill);
  asm volatile("" : : "r"(area.data()) : "memory");
}

template <typename Step>
Result<typename Step::Output> Call(const Builder& builder, const typename Step::Input& input) {
  static const std::string kFill = EnvironmentVariable("MALLOC_PERTURB_");
  if (!kFill.empty()) FillStack(static_cast<char>(std::strtol(kFill.c_str(), nullptr, 10)));
  try {
    return (builder.*Step::kMethod)(input);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& error) {
    return Crashed(error.what());
  }
}

// What may be large in each input and output. It travels beside the encoded rest.
std::vector<Bytes*> BulkOf(ScanInput& input) { return {&input.bytes}; }
std::vector<Bytes*> BulkOf(ScanOutput&) { return {}; }
std::vector<Bytes*> BulkOf(CompileOutput& output) { return {&output.bytes}; }
std::vector<Bytes*> BulkOf(Job& job) {
  std::vector<Bytes*> bulk;
  bulk.reserve(job.files.size());
  for (InputFile& file : job.files) bulk.push_back(&file.bytes);
  return bulk;
}
std::vector<Bytes*> BulkOf(SplitOutput& output) {
  std::vector<Bytes*> bulk;
  bulk.reserve(output.parts.size());
  for (Part& part : output.parts) bulk.push_back(&part.bytes);
  return bulk;
}

template <typename Body, typename... Head>
ChildMessage ToPieces(Body& body, const Head&... head) {
  ChildMessage message(1);
  for (Bytes* bytes : BulkOf(body)) message.push_back(std::exchange(*bytes, {}));
  message[0] = Encode(head..., body);
  return message;
}

// `reader` is on the first piece, past the head.
template <typename Body>
bool FromPieces(WireReader& reader, ChildMessage& message, Body& body) {
  if (!reader.Read(body).done()) return false;
  const std::vector<Bytes*> bulk = BulkOf(body);
  if (bulk.size() + 1 != message.size()) return false;
  for (size_t i = 0; i < bulk.size(); ++i) *bulk[i] = std::move(message[i + 1]);
  return true;
}

// A reply is an optional error, and then the output if there is none.
ChildMessage Refusal(const Diagnostic& error) { return {Encode(std::optional(error))}; }

template <typename Step>
ChildMessage Answer(const BuilderRegistry& builders, ChildMessage request) {
  TypeId type = 0;
  Hash version;
  std::optional<StreamPaths> paths;
  typename Step::Input input;
  WireReader reader(ByteView(request[0]).substr(sizeof Step::kTag));
  const bool whole = FromPieces(reader.Read(type, version, paths), request, input);
  const Builder* builder = builders.Find(type);
  if (!whole || builder == nullptr || builders.VersionOf(type) != version) {
    return Refusal(
        Error(codes::kProjectChanged, "the builder changed during the build", "build again"));
  }
  const Result<std::unique_ptr<JobStream>> stream = paths ? OpenJobStream(*paths) : nullptr;
  if (!stream.ok()) return Refusal(stream.error());
  if constexpr (std::is_same_v<Step, CompileStep>) input.stream = stream->get();
  Result<typename Step::Output> output = Call<Step>(*builder, input);
  return output.ok() ? ToPieces(*output, false) : Refusal(output.error());
}

}  // namespace

Result<ChildMessage> JobRunner::Exchange(ChildMessage request) {
  std::unique_ptr<ChildProcess> child;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    child = std::move(idle_.back());
    idle_.pop_back();
  }
  if (child == nullptr) {
    DB_ASSIGN(child,
              ChildProcess::Start(OwnExecutable(), {"databuild", std::string(kBuilderHostFlag),
                                                    project_.root, project_.state().folder()}));
  }
  try {
    DB_ASSIGN(ChildMessage reply, child->Exchange(std::move(request), project_.job_timeout));
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(child));
    return reply;
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

template <typename Step>
Result<typename Step::Output> JobRunner::Run(const Builder& builder, typename Step::Input input,
                                             const std::optional<StreamPaths>& stream) {
  if (!builder.info().isolated) return Call<Step>(builder, input);
  const TypeId type = builder.info().type_id;
  DB_ASSIGN(ChildMessage reply,
            Exchange(ToPieces(input, Step::kTag, type, builders_.VersionOf(type), stream)));
  WireReader reader(reply.empty() ? ByteView() : reply[0]);
  std::optional<Diagnostic> error;
  reader.Read(error);
  if (error) return *error;
  typename Step::Output output;
  if (!FromPieces(reader, reply, output)) return Crashed("its reply is damaged");
  return output;
}

Result<ScanOutput> JobRunner::Scan(const Builder& builder, ScanInput input) {
  return Run<ScanStep>(builder, std::move(input));
}

Result<SplitOutput> JobRunner::Split(const Builder& builder, Job job) {
  return Run<SplitStep>(builder, std::move(job));
}

Result<CompileOutput> JobRunner::Compile(const Builder& builder, Job job,
                                         const std::optional<StreamPaths>& stream) {
  return Run<CompileStep>(builder, std::move(job), stream);
}

void HostBuilders(const std::string& project_root, const std::string& state_folder) {
  const Result<std::unique_ptr<OpenProject>> project =
      OpenProject::Load(project_root, state_folder);
  ServeParent([&](ChildMessage request) {
    if (!project.ok()) return Refusal(project.error());
    const BuilderRegistry& builders = (*project)->builders();
    const char tag = request.at(0).at(0);
    if (tag == ScanStep::kTag) return Answer<ScanStep>(builders, std::move(request));
    if (tag == SplitStep::kTag) return Answer<SplitStep>(builders, std::move(request));
    return Answer<CompileStep>(builders, std::move(request));
  });
}

}  // namespace databuild
