#include "schema/binary_codec.h"

#include "core/newer_format.h"
#include "formats/structured_binary_converter.h"
#include "formats/structured_binary_writer.h"
#include "schema/binary_json.h"

namespace databuild::schema {
namespace {

uint8_t SectionBits(Sections sections) {
  return (sections.editor ? binary::kEditorSection : 0) |
         (sections.server ? binary::kServerSection : 0) |
         (sections.names ? binary::kNamesSection : 0);
}

Diagnostic Unreadable(binary::LoadError error) {
  return Error(codes::kBinaryInvalid, Describe(error), "Build the asset again.");
}

}  // namespace

struct BinaryCodec::Layout : BinaryLayout {
  Layout(const Schema& schema, const AssetType& type) : BinaryLayout(schema) {
    if (status().ok()) root = RootOf(type);
  }

  binary::Root root;
};

BinaryCodec::BinaryCodec(const Schema& schema, const AssetType& type)
    : layout_(std::make_unique<Layout>(schema, type)) {}

BinaryCodec::~BinaryCodec() = default;

Result<EncodedAsset> BinaryCodec::Encode(const Json& value, Sections sections) const {
  DB_TRY(layout_->status());
  DB_ASSIGN(const binary::Value root, FromJson(*layout_, layout_->root.type, value));
  binary::Writer writer(layout_->tables(), SectionBits(sections));
  std::optional<Bytes> bytes = writer.WriteFile(layout_->root, root);
  if (!bytes) return PastLimit(value.at);

  EncodedAsset asset{std::move(*bytes)};
  asset.references.reserve(writer.references().size());
  for (const binary::WrittenReference& written : writer.references()) {
    asset.references.push_back({Guid{written.value->bits}, written.weak, written.offset,
                                &layout_->FieldOf(*written.member),
                                static_cast<const Json*>(written.value->source)});
  }
  return asset;
}

Result<Json> BinaryCodec::Decode(ByteView bytes) const {
  DB_TRY(layout_->status());
  const binary::Root& root = layout_->root;
  binary::Header header{};
  const binary::LoadError error = ReadHeader(bytes, root.asset_type, header);
  if (error == binary::LoadError::kVersion && header.version > binary::kVersion)
    return NewerFormat("this Structured Binary", header.version, binary::kVersion);
  if (error != binary::LoadError::kNone) return Unreadable(error);
  const auto value = binary::Converter(layout_->tables(), bytes, header).Read(root.type);
  if (!value) return Unreadable(binary::LoadError::kDamaged);
  return ToJson(layout_->tables(), root.type, *value, header.sections);
}

}  // namespace databuild::schema
