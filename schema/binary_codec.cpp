#include "schema/binary_codec.h"

#include "core/newer_format.h"
#include "formats/structured_binary_converter.h"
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
  return WriteBinary(*layout_, layout_->root, value, SectionBits(sections));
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
