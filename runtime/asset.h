// Loading and saving. `Asset` is a generated struct, such as ddl::ItemAsset.
#pragma once
#include "formats/structured_binary_converter.h"
#include "formats/structured_binary_writer.h"
#include "runtime/readers.h"
#include "runtime/verifier.h"

namespace databuild::runtime {

using binary::kAllSections;
using binary::kEditorSection;
using binary::kNamesSection;
using binary::kServerSection;
using binary::LoadError;

/// An asset that is ready to read, or the reason why not. Safe on any bytes, at any address.
/// Readers are valid while both this and the bytes live, and the bytes stay as they were.
template <typename Asset>
class Loaded {
 public:
  using Data = typename Asset::Data;

  explicit Loaded(std::string_view bytes) {
    binary::Header header{};
    error_ = binary::ReadHeader(bytes, Asset::kRoot.asset_type, header);
    if (error_ != LoadError::kNone) return;
    if (header.layout_hash ==
        Asset::kRoot.layout_hashes[header.sections & binary::kFieldSections]) {
      root_ = bytes.data() + sizeof header;
      Verifier<Asset::kLayout> verifier(root_, bytes.data() + header.table_at);
      if (!verifier.template CheckRoot<Asset::kRoot.type>()) error_ = LoadError::kDamaged;
    } else {
      Convert(bytes, header);
    }
  }

  explicit operator bool() const { return error_ == LoadError::kNone; }
  LoadError error() const { return error_; }
  /// Whether the file had another layout, so that readers see a converted copy.
  bool converted() const { return copy_ != nullptr; }

  /// These two need a load that succeeded.
  ViewOf<Data> root() const { return View<Data>::Read(root_); }
  Data Copy() const { return FromValue<Data>(Unpack(Asset::kLayout, Asset::kRoot.type, root_)); }

 private:
  void Convert(std::string_view bytes, const binary::Header& header) {
    error_ = LoadError::kDamaged;
    const auto value = binary::Converter(Asset::kLayout, bytes, header).Read(Asset::kRoot.type);
    if (!value) return;
    auto copy = binary::Writer(Asset::kLayout, kAllSections).WriteBare(Asset::kRoot.type, *value);
    if (!copy) return;
    copy_ = std::make_unique<std::string>(std::move(*copy));
    root_ = copy_->data();
    error_ = LoadError::kNone;
  }

  const char* root_ = nullptr;
  std::unique_ptr<std::string> copy_;
  LoadError error_;
};

template <typename Asset>
[[nodiscard]] Loaded<Asset> Load(std::string_view bytes) {
  return Loaded<Asset>(bytes);
}

/// The bytes that a build gives for the same value and sections. Nullopt when the value nests past
/// binary::kMaxDepth or takes 4 GiB.
template <typename Asset>
[[nodiscard]] std::optional<std::string> Save(const typename Asset::Data& data,
                                              uint8_t sections = kAllSections) {
  return binary::Writer(Asset::kLayout, sections & kAllSections)
      .WriteFile(Asset::kRoot, ToValue(data));
}

}  // namespace databuild::runtime
