#include "databuild/serve/page/forms/edit_check.h"

#include <algorithm>
#include <set>

#include "builders/data/instance_file.h"
#include "core/path.h"
#include "schema/stripping.h"
#include "schema/type_traits.h"
#include "schema/value_checks.h"

namespace databuild::serve {
namespace {

// Equal names give equal GUIDs, which is all that a set or a map asks of them.
Result<Guid> AnyTarget(const schema::Type&, const std::string& name) {
  return Guid::Make(kFirstDeclaredType, static_cast<uint32_t>(Hash64(name)));
}

struct Layers {
  /// The file's own first.
  std::vector<Json> fields;
  bool has_every_base = true;
};

Result<Layers> LayersOf(std::string path, ByteView bytes, const SourceOf& source_of) {
  DB_ASSIGN(InstanceFile file, ReadInstanceFile(bytes, "json"));
  Layers layers;
  for (std::set<std::string> seen = {path};;) {
    layers.fields.push_back(std::move(file.fields));
    if (file.base.is_null()) return layers;
    path = ResolveName(FolderOf(path), file.base.text).value_or("");
    const Result<Bytes> source = source_of(path);
    Result<InstanceFile> base = source.ok() ? ReadInstanceFile(*source, "json") : source.error();
    layers.has_every_base = base.ok() && seen.insert(path).second;
    if (!layers.has_every_base) return layers;
    file = *std::move(base);
  }
}

std::vector<Diagnostic> FaultsOf(const schema::Schema& schema, const schema::AssetType& type,
                                 const Result<Layers>& layers) {
  if (!layers.ok()) return {layers.error()};
  const schema::Field root{{type.short_name}, schema::traits::RootType(type)};
  Json value = schema::DefaultValue(schema, root.type);
  std::vector<schema::ValueFault> found;
  for (auto depth = static_cast<schema::Origin>(layers->fields.size()); depth-- > 0;) {
    schema::ReadValue(schema, root, layers->fields[depth],
                      {.origin = schema::kOwnFile + depth, .resolve = AnyTarget}, value, found);
  }
  schema::CheckValue(schema, root, value, found);
  std::vector<Diagnostic> faults;
  for (schema::ValueFault& fault : found) {
    // A base may give the value, or the class that has the field.
    const std::string& code = fault.diagnostic.code;
    if (layers->has_every_base || (code != codes::kDataRequired && code != codes::kDataField))
      faults.push_back(std::move(fault.diagnostic));
  }
  return faults;
}

}  // namespace

Status CheckEdit(const LiveProject& live, const std::string& path, ByteView before, ByteView after,
                 const SourceOf& source_of) {
  const Classifier& classifier = live.open->classifier();
  const schema::Schema& schema = live.open->schema();
  const schema::AssetType* type =
      schema::FindAssetType(schema, classifier.Classify(path, classifier.Identify(path), "").type);
  if (type == nullptr) return {};
  const std::vector<Diagnostic> known = FaultsOf(schema, *type, LayersOf(path, before, source_of));
  for (const Diagnostic& fault : FaultsOf(schema, *type, LayersOf(path, after, source_of))) {
    if (std::ranges::count(known, fault.cause, &Diagnostic::cause) == 0) return fault;
  }
  return {};
}

}  // namespace databuild::serve
