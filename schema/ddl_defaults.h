#pragma once
#include "schema/schema.h"

namespace databuild::schema {

/// Makes every Field::default_value canonical, from what was written or else from the type. Refuses
/// a class or union that contains itself. Classes already have their bases' fields.
Status FillDefaults(Schema& schema);

}  // namespace databuild::schema
