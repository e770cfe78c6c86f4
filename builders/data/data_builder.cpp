#include "builders/data/data_builder.h"

#include <algorithm>
#include <mutex>

#include "builders/data/derivation.h"
#include "builders/data/inheritance.h"
#include "builders/data/instance.h"
#include "builders/data/instance_file.h"
#include "core/json_limit.h"
#include "core/text.h"
#include "core/text_file.h"
#include "schema/binary_codec.h"
#include "schema/fingerprint.h"
#include "schema/msgpack.h"
#include "schema/stripping.h"
#include "schema/type_traits.h"

namespace databuild {
namespace {

BuilderInfo Describe(const schema::AssetType& type, const schema::Fingerprint& fingerprint,
                     const Derivation& derivation) {
  const std::string name = AsciiLower(type.short_name);
  BuilderInfo info{.type = type.short_name,
                   .type_id = type.id,
                   .suffixes = {name + ".json", name + ".msgpack"},
                   .output_suffix = "sb",
                   .versions = {{"builder", "1"}, {"schema", fingerprint.hash}},
                   .scans = true,
                   .isolated = derivation.builder != nullptr,
                   .specializes = type.specializes,
                   .owner = type.owner,
                   .makes_packages = type.package.has_value(),
                   .flattens = true,
                   .text_suffixes = {"json"}};
  info.size_limits = {{"msgpack", schema::kMaxMsgpackBytes}, {"", kMaxJsonBytes}};
  if (derivation.builder) info.versions["plugin"] = derivation.digest;
  return info;
}

Reference ToReference(const schema::EncodedReference& encoded) {
  const bool own = schema::OriginOf(*encoded.value) == schema::kOwnFile;
  return {.target = encoded.target,
          .weak = encoded.weak,
          .slot = encoded.field->name,
          .offset = encoded.weak ? encoded.offset : 0,
          .requirements = encoded.field->requirements,
          .at = own ? encoded.value->at : Position{}};
}

bool HoldsReference(const schema::Type& type) {
  return schema::traits::IsReference(type.kind) ||
         std::ranges::any_of(type.arguments, HoldsReference);
}

class DataBuilder : public Builder {
 public:
  DataBuilder(std::shared_ptr<const schema::Schema> schema, schema::AssetType type,
              Derivation derivation, schema::Fingerprint fingerprint)
      : Builder(Describe(type, fingerprint, derivation)),
        schema_(std::move(schema)),
        type_(std::move(type)),
        derived_(std::move(derivation.builder)),
        fingerprint_(std::move(fingerprint)) {}

  Settings Options(const Target& target, Environment environment) const override {
    const schema::Sections kept = schema::SectionsFor(target, environment);
    Settings options;
    // Field names and editor fields come and go together.
    options.Set("development", kept.editor);
    if (fingerprint_.has_server_fields) options.Set("server", kept.server);
    if (!derived_) return options;
    const Settings derived = derived_->Options(target, environment);
    for (const auto& [name, value] : derived.values)
      options.Set(std::string(kDerivedOptionPrefix) + name, value);
    return options;
  }

  Result<ScanOutput> Scan(const ScanInput& input) const override {
    return ScanInstance(*schema_, type_, input, derived_ != nullptr);
  }

  Result<CompileOutput> Compile(const Job& job) const override {
    CompileOutput output;
    Instance instance(*schema_, type_, job, 0);
    if (derived_ && instance.errors().empty())
      RunDerivation(*derived_, *schema_, type_, job, instance, output);
    for (const Diagnostic& error : instance.errors()) output.diagnostics.push_back({error});
    const auto is_error = [](const JobDiagnostic& said) { return said.diagnostic.is_error(); };
    if (std::ranges::none_of(output.diagnostics, is_error))
      DB_TRY(Encode(instance, job.options, output));
    return output;
  }

  Result<Bytes> Flatten(const Job& job) const override {
    return FlattenInstance(*schema_, type_, job);
  }

  Cost Estimate(ByteView head, uint64_t size, const Settings&) const override {
    // MessagePack has a value in a byte, where JSON needs two. A plug-in gets its values unpacked,
    // and each reference is a request, a link and a row.
    const bool is_msgpack = !head.empty() && !HasByteOrderMark(head) && (head[0] & 0x80) != 0;
    const uint64_t per_byte = (derived_                           ? 160
                               : !head.empty() && HasReferences() ? 32
                                                                  : 10) *
                              (is_msgpack ? 2 : 1);
    return {.microseconds = 10 + size / 20, .memory_bytes = size * per_byte};
  }

  Result<Bytes> Rewrite(const ScanInput& input, const std::vector<Rename>& renames) const override {
    return RewriteInstance(*schema_, type_, input, renames);
  }

 private:
  bool HasReferences() const {
    return schema::ReachesField(
        *schema_, type_, [](const schema::Field& field) { return HoldsReference(field.type); });
  }

  // Made on first use, since most runs compile few of a project's types.
  const schema::BinaryCodec& codec() const {
    std::call_once(codec_made_,
                   [this] { codec_ = std::make_unique<schema::BinaryCodec>(*schema_, type_); });
    return *codec_;
  }

  Status Encode(const Instance& instance, const Settings& options, CompileOutput& output) const {
    // A section that the type lacks is not an option, so it must follow one that is.
    const bool development = options.Bool("development");
    const schema::Sections sections{
        .editor = development,
        .server = fingerprint_.has_server_fields ? options.Bool("server") : development,
        .names = development};
    DB_ASSIGN(schema::EncodedAsset encoded, codec().Encode(instance.value(), sections));
    output.bytes = std::move(encoded.bytes);
    output.references.reserve(encoded.references.size());
    for (const schema::EncodedReference& reference : encoded.references)
      output.references.push_back(ToReference(reference));
    output.secrets = instance.secrets();
    std::ranges::sort(output.secrets);
    output.secrets.erase(std::unique(output.secrets.begin(), output.secrets.end()),
                         output.secrets.end());
    if (type_.package) {
      for (const auto& [fact, field] :
           {std::pair("ships", type_.package->ships), std::pair("key", type_.package->key)}) {
        const std::string& text = instance.value()[field].text;
        if (!text.empty()) output.facts.Set(fact, text);
      }
    }
    return {};
  }

  std::shared_ptr<const schema::Schema> schema_;
  schema::AssetType type_;
  std::unique_ptr<DerivedBuilder> derived_;
  schema::Fingerprint fingerprint_;
  mutable std::once_flag codec_made_;
  mutable std::unique_ptr<schema::BinaryCodec> codec_;
};

}  // namespace

std::unique_ptr<Builder> MakeDataBuilder(std::shared_ptr<const schema::Schema> schema,
                                         const schema::AssetType& type, Derivation derivation) {
  schema::Fingerprint fingerprint =
      schema::TakeFingerprint(*schema, type, derivation.builder != nullptr);
  return std::make_unique<DataBuilder>(std::move(schema), type, std::move(derivation),
                                       std::move(fingerprint));
}

}  // namespace databuild
