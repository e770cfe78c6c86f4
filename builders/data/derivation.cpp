#include "builders/data/derivation.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <map>

#include "builders/data/inheritance.h"

namespace databuild {
namespace {

// Makes a value of another file look as if it were written where the reference to it is.
void PlaceAt(Json& value, const Json& reference) {
  value.at = reference.at;
  value.offset = reference.offset;
  for (Json& item : value.items) PlaceAt(item, reference);
  for (JsonMember& member : value.members) PlaceAt(member.value, reference);
}

class Context : public DerivedContext {
 public:
  Context(const schema::Schema& schema, const schema::AssetType& type, const Job& job,
          CompileOutput& output)
      : schema_(schema), type_(type), job_(job), output_(output) {
    for (const auto& [name, value] : job.options.values) {
      if (name.starts_with(kDerivedOptionPrefix))
        options_.Set(name.substr(kDerivedOptionPrefix.size()), value);
    }
    for (const InputFile& file : job.files) {
      for (const InputLink& link : file.links) {
        if (link.kind == LinkKind::kDependency && link.file)
          dependencies_.emplace(link.guid, *link.file);
      }
    }
  }

  const Settings& options() const override { return options_; }

  Result<Json> Dependency(const Json& reference) override {
    DB_ASSIGN(const uint32_t file, FileOf(reference));
    const std::string& name = job_.files[file].type;
    const auto type = std::ranges::find(schema_.assets, name, &schema::AssetType::short_name);
    if (type == schema_.assets.end()) {
      return Error(codes::kDataDependency, fmt::format("{} is not declared in a schema", name),
                   "call DependencyBytes for it", reference.at);
    }
    const Instance instance(schema_, *type, job_, file);
    if (!instance.errors().empty()) {
      const Diagnostic& first = instance.errors().front();
      return Error(codes::kDataDependency,
                   fmt::format("this {} has an error: {}", name, first.cause), first.fix,
                   reference.at);
    }
    Json value = instance.value();
    Unpack(value);
    PlaceAt(value, reference);
    return value;
  }

  Result<ByteView> DependencyBytes(const Json& reference) override {
    DB_ASSIGN(const uint32_t file, FileOf(reference));
    return SourceBytesOf(job_.files[file]);
  }

  void Report(Diagnostic diagnostic) override {
    output_.diagnostics.push_back({std::move(diagnostic)});
  }
  void SetFact(std::string name, SettingValue value) override {
    output_.facts.Set(std::move(name), std::move(value));
  }

 private:
  Result<uint32_t> FileOf(const Json& reference) const {
    if (reference.is_null()) {
      return Error(codes::kDataDependency, "the derived builder followed a null reference",
                   "name an asset here, or have the builder test for null", reference.at);
    }
    const auto found = dependencies_.find(Guid::Parse(reference.text).value_or(Guid{}));
    if (found != dependencies_.end() &&
        std::ranges::find(type_.depends_on, job_.files[found->second].type) !=
            type_.depends_on.end()) {
      return found->second;
    }
    return Error(
        codes::kDataDependency, "the derived builder read an asset that is not a dependency",
        fmt::format("add that asset's type to 'dependson' in asset {}", type_.name), reference.at);
  }

  const schema::Schema& schema_;
  const schema::AssetType& type_;
  const Job& job_;
  CompileOutput& output_;
  Settings options_;
  std::map<Guid, uint32_t> dependencies_;
};

Status Transform(const DerivedBuilder& builder, Json& data, DerivedContext& context) {
  try {
    return builder.Transform(data, context);
  } catch (const std::exception& thrown) {
    return Error(codes::kDataDerived, fmt::format("the derived builder threw: {}", thrown.what()),
                 "have the plug-in return an error instead");
  }
}

}  // namespace

void RunDerivation(const DerivedBuilder& builder, const schema::Schema& schema,
                   const schema::AssetType& type, const Job& job, Instance& instance,
                   CompileOutput& output) {
  Context context(schema, type, job, output);
  Json data = instance.ValueToEdit();
  if (const Status status = Transform(builder, data, context); !status.ok()) {
    Diagnostic error = status.error();
    error.severity = Severity::kError;
    return context.Report(std::move(error));
  }
  instance.Replace(data);
}

}  // namespace databuild
