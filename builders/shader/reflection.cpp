#include "builders/shader/reflection.h"

#include <fmt/core.h>

#include <algorithm>
#include <spirv_cross/spirv_cross.hpp>

#include "builders/shader/spirv_module.h"
#include "core/text.h"

namespace databuild {
namespace {

using spirv_cross::Resource;
using spirv_cross::SPIRType;
using ResourceList = spirv_cross::SmallVector<Resource>;

// As HLSL spells it, but a matrix is columns by rows, as in SPIR-V.
std::string NumericTypeName(const SPIRType& type) {
  std::string name;
  switch (type.basetype) {
    case SPIRType::Boolean:
      name = "bool";
      break;
    case SPIRType::Half:
    case SPIRType::Float:
    case SPIRType::Double:
      name = "float";
      break;
    case SPIRType::SByte:
    case SPIRType::Short:
    case SPIRType::Int:
    case SPIRType::Int64:
      name = "int";
      break;
    default:
      name = "uint";
  }
  if (name != "bool" && type.width != 32) name += fmt::format("{}_t", type.width);
  if (type.columns > 1) return fmt::format("{}{}x{}", name, type.columns, type.vecsize);
  return type.vecsize > 1 ? name + std::to_string(type.vecsize) : name;
}

bool IsAddress(const SPIRType& type) {
  return type.pointer && type.storage == spv::StorageClassPhysicalStorageBuffer;
}

const char* DimensionName(spv::Dim dimension) {
  switch (dimension) {
    case spv::Dim1D:
      return "1d";
    case spv::Dim3D:
      return "3d";
    case spv::DimCube:
      return "cube";
    default:
      return "2d";
  }
}

void SortBy(Json& list, std::string_view first, std::string_view second) {
  std::ranges::stable_sort(list.items, {}, [&](const Json& item) {
    return std::pair(item[first].AsInt().value_or(0), item[second].AsInt().value_or(0));
  });
}

class Reflector {
 public:
  explicit Reflector(ByteView module)
      : module_(SpirvWords(module)), resources_(module_.get_shader_resources()) {}

  Json Describe(std::string_view stage) const {
    Json json = Json::Object();
    json.Add("version", 1).Add("stage", stage).Add("bindings", Bindings());
    json.Add("inputs", Varyings(resources_.stage_inputs));
    json.Add("outputs", Varyings(resources_.stage_outputs));
    for (const Resource& block : resources_.push_constant_buffers) {
      Json push = Json::Object().Add("name", NameOf(block));
      AddLayout(module_.get_type(block.base_type_id), push);
      json.Add("push_constants", std::move(push));
    }
    json.Add("constants", Constants());
    if (stage == "comp" || stage == "mesh" || stage == "task") AddGroupSize(json);
    return json;
  }

 private:
  // The variable's, or else its block's. glslang prefixes the members of HLSL's structs.
  std::string NameOf(const Resource& resource) const {
    std::string name = module_.get_name(resource.id);
    if (name.empty()) name = module_.get_name(resource.base_type_id);
    return name == "@entryPointOutput" ? "" : name.substr(name.rfind('.') + 1);
  }

  // Outermost first. 0 is a length that is left open, or that an expression specializes.
  std::vector<uint32_t> Lengths(const SPIRType& type) const {
    std::vector<uint32_t> lengths;
    for (size_t i = type.array.size(); i-- > 0;) {
      uint32_t length = type.array[i];
      if (!type.array_size_literal[i]) {
        const auto constants = module_.get_specialization_constants();
        const bool plain = std::ranges::any_of(
            constants, [&](const auto& constant) { return uint32_t{constant.id} == length; });
        length = plain ? module_.get_constant(length).scalar() : 0;
      }
      lengths.push_back(length);
    }
    return lengths;
  }

  void AddType(const SPIRType& type, Json& json) const {
    if (IsAddress(type)) {
      json.Add("type", "address");
    } else {
      json.Add("type", type.basetype == SPIRType::Struct ? "struct" : NumericTypeName(type));
    }
    if (type.array.empty()) return;
    Json lengths = Json::Array();
    for (const uint32_t length : Lengths(type)) lengths.Push(length);
    json.Add("array", std::move(lengths));
  }

  Json Members(const SPIRType& block) const {
    Json members = Json::Array();
    for (uint32_t i = 0; i < block.member_types.size(); ++i) {
      const SPIRType& type = module_.get_type(block.member_types[i]);
      Json member = Json::Object().Add("name", module_.get_member_name(block.self, i));
      const auto add = [&](const char* key, spv::Decoration decoration) {
        if (module_.has_member_decoration(block.self, i, decoration))
          member.Add(key, module_.get_member_decoration(block.self, i, decoration));
      };
      AddType(type, member);
      add("offset", spv::DecorationOffset);
      add("location", spv::DecorationLocation);
      if (module_.has_member_decoration(block.self, i, spv::DecorationMatrixStride))
        member.Add("matrix_stride", module_.type_struct_member_matrix_stride(block, i));
      if (module_.has_member_decoration(block.self, i, spv::DecorationRowMajor))
        member.Add("row_major", true);
      if (module_.has_decoration(block.member_types[i], spv::DecorationArrayStride))
        member.Add("stride", module_.type_struct_member_array_stride(block, i));
      // An address may lead back to the block that holds it.
      if (type.basetype == SPIRType::Struct && !IsAddress(type))
        member.Add("members", Members(module_.get_type(type.self)));
      members.Push(std::move(member));
    }
    return members;
  }

  void AddLayout(const SPIRType& block, Json& json) const {
    json.Add("size", block.member_types.empty() ? 0 : module_.get_declared_struct_size(block));
    Json members = Members(block);
    // In HLSL, `cbuffer x { T x; }` is how a struct becomes a block.
    const bool wraps =
        members.items.size() == 1 && members.items[0]["name"].text == json["name"].text &&
        members.items[0]["type"].text == "struct" && members.items[0]["array"].is_null() &&
        members.items[0]["offset"].AsInt() == 0;
    json.Add("members", wraps ? members.items[0]["members"] : members);
  }

  Json Binding(const Resource& resource, std::string_view kind) const {
    const SPIRType& type = module_.get_type(resource.type_id);
    const bool image = kind.ends_with("image") || kind == "combined_image_sampler";
    const bool texels = image && type.image.dim == spv::DimBuffer;
    if (texels) kind = kind == "storage_image" ? "storage_texel_buffer" : "uniform_texel_buffer";
    uint64_t count = 1;
    for (const uint32_t length : Lengths(type)) count *= length;
    Json json = Json::Object().Add("name", NameOf(resource));
    json.Add("set", module_.get_decoration(resource.id, spv::DecorationDescriptorSet));
    json.Add("binding", module_.get_decoration(resource.id, spv::DecorationBinding));
    json.Add("type", kind).Add("count", count);
    if (image && !texels) {
      json.Add("dimension",
               fmt::format("{}{}{}", DimensionName(type.image.dim), type.image.ms ? "_ms" : "",
                           type.image.arrayed ? "_array" : ""));
    }
    if (type.basetype == SPIRType::Struct) AddLayout(module_.get_type(resource.base_type_id), json);
    return json;
  }

  Json Bindings() const {
    const std::pair<const ResourceList*, const char*> kinds[] = {
        {&resources_.uniform_buffers, "uniform_buffer"},
        {&resources_.storage_buffers, "storage_buffer"},
        {&resources_.sampled_images, "combined_image_sampler"},
        {&resources_.separate_images, "sampled_image"},
        {&resources_.separate_samplers, "sampler"},
        {&resources_.storage_images, "storage_image"},
        {&resources_.subpass_inputs, "input_attachment"},
        {&resources_.acceleration_structures, "acceleration_structure"}};
    Json bindings = Json::Array();
    for (const auto& [list, kind] : kinds) {
      for (const Resource& resource : *list) bindings.Push(Binding(resource, kind));
    }
    SortBy(bindings, "set", "binding");
    return bindings;
  }

  Json Varyings(const ResourceList& list) const {
    Json varyings = Json::Array();
    for (const Resource& resource : list) {
      const SPIRType& type = module_.get_type(resource.type_id);
      Json json = Json::Object().Add("name", NameOf(resource));
      if (module_.has_decoration(resource.id, spv::DecorationLocation))
        json.Add("location", module_.get_decoration(resource.id, spv::DecorationLocation));
      if (module_.has_decoration(resource.id, spv::DecorationComponent))
        json.Add("component", module_.get_decoration(resource.id, spv::DecorationComponent));
      AddType(type, json);
      if (type.basetype == SPIRType::Struct)
        json.Add("members", Members(module_.get_type(resource.base_type_id)));
      varyings.Push(std::move(json));
    }
    SortBy(varyings, "location", "component");
    return varyings;
  }

  Json Constants() const {
    Json constants = Json::Array();
    for (const auto& constant : module_.get_specialization_constants()) {
      Json json = Json::Object().Add("name", module_.get_name(constant.id));
      json.Add("id", constant.constant_id);
      AddType(module_.get_type(module_.get_constant(constant.id).constant_type), json);
      constants.Push(std::move(json));
    }
    SortBy(constants, "id", "id");
    return constants;
  }

  void AddGroupSize(Json& json) const {
    spirv_cross::SpecializationConstant axes[3];
    module_.get_work_group_size_specialization_constants(axes[0], axes[1], axes[2]);
    Json size = Json::Array();
    Json ids = Json::Array();
    for (uint32_t axis = 0; axis < 3; ++axis) {
      size.Push(module_.get_execution_mode_argument(spv::ExecutionModeLocalSize, axis));
      ids.Push(uint32_t{axes[axis].id} != 0 ? Json(axes[axis].constant_id) : Json());
    }
    json.Add("group_size", std::move(size));
    if (!std::ranges::all_of(ids.items, &Json::is_null)) json.Add("group_size_ids", std::move(ids));
  }

  const spirv_cross::Compiler module_;
  const spirv_cross::ShaderResources resources_;
};

}  // namespace

Result<Json> Reflect(ByteView module, std::string_view stage) {
  try {
    return Reflector(module).Describe(stage);
  } catch (const spirv_cross::CompilerError& error) {
    return Error(codes::kShaderCompile,
                 "SPIRV-Cross cannot describe this shader: " + Printable(error.what()),
                 "simplify what it names, or compile the shader with a [[command]]");
  }
}

}  // namespace databuild
