// Survey and CAD files lie millions of units from the origin, where floats are too coarse for them.
#pragma once
#include <map>

#include "builders/model/obj_parser.h"
#include "builders/model/polygon.h"

namespace databuild::model {

/// An object's name and a group's.
using ObjNode = std::pair<std::string, std::string>;

/// For each node that has elements, the point from which its positions are stored. It is zero for
/// an ordinary model, and exact as a float.
std::map<ObjNode, Vector3> ChooseOrigins(const ObjFile& file);

}  // namespace databuild::model
