#pragma once
#include <map>
#include <string>
#include <vector>

#include "builders/job.h"
#include "schema/value_reader.h"

namespace databuild {

/// One file, read over its bases and the defaults, and not yet checked.
struct Inherited {
  /// A file of the chain cannot be read or found. The one fault says why, and there is no value.
  bool broken = false;
  Json value;
  std::vector<schema::ValueFault> faults;
  /// As its heir spells it, for each base that a part of the value or a fault may come from.
  std::map<schema::Origin, std::string> base_names;
  Position base_at;
};

/// `root` is the asset type's class, as a field. `file` is an index in `job.files`.
Inherited ReadOverBases(const schema::Schema& schema, const schema::Field& root, const Job& job,
                        uint32_t file);

/// The asset's own file, whether or not the job has it flattened.
ByteView SourceBytesOf(const InputFile& file);

/// See Builder::Flatten.
Bytes FlattenInstance(const schema::Schema& schema, const schema::AssetType& type, const Job& job);

}  // namespace databuild
