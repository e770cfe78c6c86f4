#pragma once
#include "databuild/serve/page/forms/form_place.h"

namespace databuild::serve {

/// A place and those inside it, from its child number `skip`, as `Row` in form.d.ts. Long lists
/// and what lies past some hundreds of rows are left to be asked for.
Json RowsOf(const FormPlace& place, size_t skip);

}  // namespace databuild::serve
