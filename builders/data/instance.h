#pragma once
#include <map>
#include <string>
#include <vector>

#include "builders/job.h"
#include "schema/value_reader.h"

namespace databuild {

/// One of a job's files, read over its bases and the defaults, and checked.
class Instance {
 public:
  /// `file` is an index in `job.files`. The schema and the job must outlive this object.
  Instance(const schema::Schema& schema, const schema::AssetType& type, const Job& job,
           uint32_t file);

  /// Canonical, and perhaps packed. Its parts have positions in the files that wrote them.
  const Json& value() const { return value_; }
  /// All are placed in the instance's own file.
  const std::vector<Diagnostic>& errors() const { return errors_; }
  const std::vector<std::string>& secrets() const { return secrets_; }

  /// The value, with what came from a base placed at `$base`, for a derived builder to edit.
  Json ValueToEdit() const;
  /// Takes such a value in place of the present one, and checks it again.
  void Replace(const Json& edited);

 private:
  void Check(std::vector<schema::ValueFault>& faults);
  Diagnostic InOwnFile(schema::ValueFault fault) const;

  const schema::Schema& schema_;
  const Job& job_;
  /// The root class, as a field that is named for the asset type.
  schema::Field root_;
  std::map<schema::Origin, std::string> base_names_;
  Position base_at_;
  Json value_;
  std::vector<Diagnostic> errors_;
  std::vector<std::string> secrets_;
};

}  // namespace databuild
