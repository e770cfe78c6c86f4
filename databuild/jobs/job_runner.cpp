#include "databuild/jobs/job_runner.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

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
  } catch (const std::exception& error) {
    return Crashed(error.what());
  }
}

// A reply is an optional error, and then the output if there is none.
Bytes Refusal(const Diagnostic& error) { return Encode(std::optional(error)); }

template <typename Step>
Bytes Answer(const BuilderRegistry& builders, ByteView request) {
  TypeId type = 0;
  Hash version;
  typename Step::Input input;
  const bool whole = WireReader(request).Read(type, version, input).done();
  const Builder* builder = builders.Find(type);
  if (!whole || builder == nullptr || builders.VersionOf(type) != version) {
    return Refusal(
        Error(codes::kProjectChanged, "the builder changed during the build", "build again"));
  }
  const Result<typename Step::Output> output = Call<Step>(*builder, input);
  return output.ok() ? Encode(false, *output) : Refusal(output.error());
}

}  // namespace

Result<Bytes> JobRunner::Exchange(ByteView request) {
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
  DB_ASSIGN(Bytes reply, child->Exchange(request, project_.job_timeout));
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(child));
  return reply;
}

template <typename Step, typename Input>
Result<typename Step::Output> JobRunner::Run(const Builder& builder, const Input& input) {
  if (!builder.info().isolated) return Call<Step>(builder, input);
  const TypeId type = builder.info().type_id;
  DB_ASSIGN(const Bytes reply,
            Exchange(Encode(Step::kTag, type, builders_.VersionOf(type), input)));
  WireReader reader(reply);
  std::optional<Diagnostic> error;
  reader.Read(error);
  if (error) return *error;
  typename Step::Output output;
  if (!reader.Read(output).done()) return Crashed("its reply is damaged");
  return output;
}

Result<ScanOutput> JobRunner::Scan(const Builder& builder, const ScanInput& input) {
  return Run<ScanStep>(builder, input);
}

Result<SplitOutput> JobRunner::Split(const Builder& builder, const Job& job) {
  return Run<SplitStep>(builder, job);
}

Result<CompileOutput> JobRunner::Compile(const Builder& builder, const Job& job) {
  return Run<CompileStep>(builder, job);
}

void HostBuilders(const std::string& project_root, const std::string& state_folder) {
  const Result<std::unique_ptr<OpenProject>> project =
      OpenProject::Load(project_root, state_folder);
  ServeParent([&](ByteView request) {
    if (!project.ok()) return Refusal(project.error());
    const BuilderRegistry& builders = (*project)->builders();
    if (request.starts_with(ScanStep::kTag)) return Answer<ScanStep>(builders, request.substr(1));
    if (request.starts_with(SplitStep::kTag)) return Answer<SplitStep>(builders, request.substr(1));
    return Answer<CompileStep>(builders, request.substr(1));
  });
}

}  // namespace databuild
