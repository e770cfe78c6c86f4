// Between canonical JSON, which schema.h describes, and Structured Binary.
#pragma once
#include <list>
#include <string>
#include <vector>

#include "schema/schema.h"

namespace databuild::schema {

/// What goes into the bytes. A field that is left out reads as its default.
struct Sections {
  bool editor = true;
  bool server = true;
  bool names = true;
};

/// A reference that is not null, in a field that was not left out.
struct EncodedReference {
  Guid target;
  bool weak = false;
  /// Of its 8 bytes, which may be set to zero without harming the rest.
  uint64_t offset = 0;
  /// The innermost field that holds it, and the value that it was written from.
  const Field* field = nullptr;
  const Json* value = nullptr;
};

struct EncodedAsset {
  Bytes bytes;
  std::vector<EncodedReference> references;
  /// Copies of the references' values that lay in packed lists.
  std::list<Json> unpacked;
};

/// Works out the layout of one asset type once. Any thread may call any method.
class BinaryCodec {
 public:
  /// Both must outlive the codec.
  BinaryCodec(const Schema& schema, const AssetType& type);
  ~BinaryCodec();

  /// `value` is canonical, and may be packed.
  Result<EncodedAsset> Encode(const Json& value, Sections sections) const;
  /// Safe on any bytes, and reads those of other versions of the schema. The result is canonical,
  /// except that it lacks the fields of sections that were left out.
  Result<Json> Decode(ByteView bytes) const;

 private:
  struct Layout;
  std::unique_ptr<const Layout> layout_;
};

}  // namespace databuild::schema
