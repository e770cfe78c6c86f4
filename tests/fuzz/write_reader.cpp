// `write_reader SCHEMA HEADER` does for the fuzzers' build what `databuild schema cpp` does.
#include <cstdio>

#include "core/platform/file.h"
#include "schema/cpp_generator.h"
#include "schema/load_schema.h"

namespace databuild {
namespace {

Status WriteReader(const std::string& ddl, const std::string& header) {
  DB_ASSIGN(const Bytes bytes, ReadFile(ddl));
  DB_ASSIGN(const schema::Schema schema, schema::CompileSchema({{"reader.ddl", bytes}}, {}));
  DB_ASSIGN(const std::string text, schema::GenerateCpp(schema));
  return WriteFileIfChanged(header, text);
}

}  // namespace
}  // namespace databuild

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const databuild::Status status = databuild::WriteReader(arguments[1], arguments[2]);
  if (!status.ok()) std::fprintf(stderr, "%s\n", Format(status.error()).c_str());
  return status.ok() ? 0 : 1;
}
