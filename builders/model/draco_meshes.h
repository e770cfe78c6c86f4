// KHR_draco_mesh_compression, which is read and never written.
#pragma once
#include "builders/model/gltf_data.h"
#include "builders/model/model.h"

namespace databuild::model {

inline constexpr std::string_view kDracoExtension = "KHR_draco_mesh_compression";

/// What the Draco module fills in.
struct DracoMesh {
  /// Draco's id for each, and an accessor whose type is set.
  std::vector<std::pair<uint32_t, Accessor>> attributes;
  std::vector<uint32_t> indices;
};

/// Gives each compressed primitive plain accessors, and removes the extension.
Status DecodeDracoMeshes(Model& model, const GltfData& data);

}  // namespace databuild::model
