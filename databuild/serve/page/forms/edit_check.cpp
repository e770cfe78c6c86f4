#include "databuild/serve/page/forms/edit_check.h"

#include <set>

#include "core/text.h"
#include "formats/json_edit.h"

namespace databuild::serve {

Status CheckEdit(const FormSource& before, const FormSource& after, const EditMade& edit) {
  const auto identity = [&](const Diagnostic& fault) {
    return edit.resizes && fault.code == codes::kDataLength ? fault.fix : fault.cause;
  };
  std::multiset<std::string> known;
  for (const Diagnostic& fault : before.faults) known.insert(identity(fault));

  const FormSource::File& file = after.files[0];
  const Json* value = edit.field ? FindJsonField(file.written, *edit.field) : nullptr;
  const Position end =
      value != nullptr ? PositionAt(file.text, size_t{value->offset} + value->length) : Position{};
  for (const Diagnostic& fault : after.faults) {
    if (known.extract(identity(fault))) continue;
    const bool in_value = value != nullptr && fault.at >= value->at && fault.at < end;
    const bool unfinished = fault.code == codes::kDataRequired ||
                            fault.code == codes::kDataLength || fault.code == codes::kDataRange;
    if (in_value ? !(edit.is_blank && unfinished) : !before.hides_faults) return fault;
  }
  return {};
}

}  // namespace databuild::serve
