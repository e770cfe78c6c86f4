#pragma once
#include <list>
#include <vector>

#include "builders/job.h"
#include "builders/model/accessor.h"
#include "builders/model/gltf_file.h"

namespace databuild::model {

/// The binary data of a glTF file. It points into the job, which must outlive it.
class GltfData {
 public:
  /// Finds every buffer and view. `file` has passed CheckDocument.
  static Result<GltfData> Load(const GltfFile& file, const Job& job);

  GltfData(GltfData&&) = default;
  GltfData(const GltfData&) = delete;

  ByteView view(size_t index) const { return views_[index].bytes; }
  Result<std::vector<Accessor>> ReadAccessors(const Json& root) const;

 private:
  struct View {
    ByteView bytes;
    /// 0 when elements follow each other without a gap.
    uint64_t stride = 0;
  };

  GltfData() = default;
  Result<ByteView> FindBuffer(const Json& buffer, std::optional<ByteView> chunk, const Job& job);
  Status AddView(const Json& view, const std::vector<ByteView>& buffers);
  /// Reads from the `bufferView` and `byteOffset` of `place`, padding as Accessor::data does.
  Result<Bytes> ReadElements(const Json& place, ElementType type, uint64_t count) const;
  Status ApplySparse(const Json& sparse, Accessor& accessor) const;

  /// The contents of `data:` URIs and of compressed views.
  std::list<Bytes> decoded_;
  uint64_t decompressed_bytes_ = 0;
  std::vector<View> views_;
};

}  // namespace databuild::model
