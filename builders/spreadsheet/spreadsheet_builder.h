#pragma once
#include <memory>
#include <vector>

#include "builders/builder.h"
#include "schema/schema.h"

namespace databuild {

/// `NAME.<type>.csv`, for each of `types`: an importer that leaves an instance for each row.
std::unique_ptr<Builder> MakeSpreadsheetBuilder(std::shared_ptr<const schema::Schema> schema,
                                                const std::vector<const Builder*>& types);

std::string SpreadsheetSuffix(const BuilderInfo& type);

}  // namespace databuild
