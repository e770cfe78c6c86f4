#pragma once
#include "databuild/serve/page/forms/form_source.h"

namespace databuild::serve {

struct EditMade {
  /// The value that it wrote, if it wrote one.
  std::optional<std::vector<std::string>> field;
  /// The value is a start that is yet to be filled in, so it may lack what its annotations ask.
  bool is_blank = false;
  /// It added or removed one child, which may be a step towards the length that is asked for.
  bool resizes = false;
};

/// The first fault that `after` has and `before` lacks, so that a broken file can still be mended
/// a field at a time.
Status CheckEdit(const FormSource& before, const FormSource& after, const EditMade& edit);

}  // namespace databuild::serve
