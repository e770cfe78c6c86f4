#include "builders/data/inheritance.h"

#include <fmt/core.h>

#include <set>

#include "builders/builder.h"
#include "builders/data/instance_file.h"
#include "builders/data/resolve_reference.h"
#include "builders/flattened.h"
#include "core/wire.h"
#include "schema/type_traits.h"

namespace databuild {
namespace {

using schema::kOwnFile;
using schema::Origin;

constexpr size_t kLongestPlainArray = 256;

void WriteValue(const Json& value, WireWriter& out, std::set<Origin>& origins,
                std::set<Guid>& named) {
  origins.insert(schema::OriginOf(value));
  if (const std::optional<Guid> guid = Guid::Parse(value.text)) named.insert(*guid);
  out.Add(value.kind, value.boolean, value.at, value.offset, value.length, value.text,
          value.is_array() ? CountOf(value) : 0, value.is_object() ? CountOf(value) : 0);
  for (const Json& item : ItemsOf(value)) WriteValue(item, out, origins, named);
  for (const JsonMember& member : MembersOf(value))
    WriteValue(member.value, out.Add(member.key, member.at), origins, named);
}

// An origin as it is seen from an heir `depth` files away.
Origin Shifted(Origin origin, Origin depth) { return origin < kOwnFile ? origin : origin + depth; }

void ReadValue(WireReader& in, Origin depth, Json& value) {
  size_t items = 0;
  size_t members = 0;
  in.Read(value.kind, value.boolean, value.at, value.offset, value.length, value.text, items,
          members);
  value.offset = Shifted(value.offset, depth);
  JsonPacker<Json> packer(items > kLongestPlainArray ? JsonPacking::kLongLists
                                                     : JsonPacking::kNone);
  for (; items > 0 && in.has_more(); --items) {
    ReadValue(in, depth, value.items.emplace_back());
    packer.NoteAdded(value.items);
  }
  packer.Finish(value.items);
  for (; members > 0 && in.has_more(); --members) {
    JsonMember& member = value.members.emplace_back();
    ReadValue(in.Read(member.key, member.at), depth, member.value);
  }
}

// A flattened file is the size of the asset's own, that file, and then what was read over its
// bases.
constexpr size_t kSourceStart = sizeof(uint64_t);

void TakeFlattened(const InputFile& file, Origin depth, Inherited& read) {
  WireReader in(ByteView(file.bytes).substr(kSourceStart + SourceBytesOf(file).size()));
  Position base_at;
  in.Read(base_at);
  if (depth == 0) read.base_at = base_at;
  ReadValue(in, depth, read.value);
  size_t faults = 0;
  std::map<Origin, std::string> names;
  for (in.Read(read.broken, faults); faults > 0 && in.has_more(); --faults) {
    schema::ValueFault& fault = read.faults.emplace_back();
    in.Read(fault.diagnostic, fault.origin);
    fault.origin = Shifted(fault.origin, depth);
  }
  in.Read(names);
  for (auto& [origin, name] : names) read.base_names[origin + depth] = std::move(name);
}

struct Layer {
  const InputFile* file = nullptr;
  Json fields;
};

// The file's own layer first. It ends early at a flattened file, which it leaves in `flattened`.
Status ReadChain(const Job& job, uint32_t file, Inherited& read, std::vector<Layer>& chain,
                 const InputFile*& flattened) {
  while (chain.size() < job.files.size()) {
    const InputFile& input = job.files[file];
    if (input.suffix == kFlattenedSuffix) {
      flattened = &input;
      return {};
    }
    DB_ASSIGN(InstanceFile own, ReadInstanceFile(input.bytes, input.suffix));
    const InputLink* link =
        own.base.is_null() ? nullptr : input.Find(LinkKind::kDependency, own.base.text);
    if (!own.base.is_null() && (link == nullptr || !link->file)) {
      return Error(codes::kDataReference, fmt::format("'{}' was not found", own.base.text),
                   "correct the path, or add the file", own.base.at);
    }
    chain.push_back({&input, std::move(own.fields)});
    if (link == nullptr) return {};
    if (chain.size() == 1) read.base_at = own.base.at;
    read.base_names[kOwnFile + static_cast<Origin>(chain.size())] = std::move(own.base.text);
    file = *link->file;
  }
  return Error(codes::kDataReference, "the bases form a cycle", "remove one $base");
}

}  // namespace

Inherited ReadOverBases(const schema::Schema& schema, const schema::Field& root, const Job& job,
                        uint32_t file) {
  Inherited read;
  std::vector<Layer> chain;
  const InputFile* flattened = nullptr;
  const Status whole = ReadChain(job, file, read, chain, flattened);
  const auto length = static_cast<Origin>(chain.size());
  if (!whole.ok()) {
    read.broken = true;
    read.faults.push_back({whole.error(), kOwnFile + length});
  } else if (flattened != nullptr) {
    TakeFlattened(*flattened, length, read);
  } else {
    read.value = schema::DefaultValue(schema, root.type);
  }
  JsonPacking packing = flattened != nullptr ? PackingFor(flattened->bytes) : JsonPacking::kNone;
  for (Origin depth = length; depth-- > 0 && !read.broken;) {
    // A small file may edit a large base's map.
    packing = std::max(packing, PackingFor(chain[depth].file->bytes));
    const PathResolver resolver(schema, *chain[depth].file);
    schema::ReadValue(
        schema, root, chain[depth].fields,
        {.origin = kOwnFile + depth, .resolve = std::cref(resolver), .packing = packing},
        read.value, read.faults);
    chain[depth].fields = {};
  }
  return read;
}

ByteView SourceBytesOf(const InputFile& file) {
  if (file.suffix != kFlattenedSuffix) return file.bytes;
  return ByteView(file.bytes).substr(kSourceStart, LoadRaw<uint64_t>(file.bytes, 0));
}

Bytes FlattenInstance(const schema::Schema& schema, const schema::AssetType& type, const Job& job) {
  Inherited read =
      ReadOverBases(schema, {{type.short_name}, schema::traits::RootType(type)}, job, 0);
  WireWriter out;
  std::set<Origin> origins;
  std::set<Guid> named;
  WriteValue(read.value, out.Add(read.base_at), origins, named);
  out.Add(read.broken, read.faults.size());
  for (const schema::ValueFault& fault : read.faults) {
    out.Add(fault.diagnostic, fault.origin);
    origins.insert(fault.origin);
  }
  std::erase_if(read.base_names, [&](const auto& name) { return !origins.contains(name.first); });
  FlattenOutput output{.named = {named.begin(), named.end()}};
  AppendRaw(output.bytes, uint64_t{job.source().bytes.size()});
  output.bytes += job.source().bytes;
  output.bytes += out.Add(read.base_names).bytes();
  return Encode(output);
}

}  // namespace databuild
