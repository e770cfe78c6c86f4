// Materials and packages, described in the schema language so that they get the same forms. This
// only chooses the controls: their builders say what is right.
#pragma once
#include "schema/schema.h"

namespace databuild::serve {

const schema::Schema& BuiltInForms();
/// Null for a type that is not a material or a package.
const schema::AssetType* FindBuiltInForm(TypeId type);
/// The control for the strings of one of their fields.
std::string ControlOfBuiltInText(const schema::Field& field);

}  // namespace databuild::serve
