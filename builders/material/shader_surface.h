// What a shader shows to its material and to the stages beside it.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace databuild {

struct SampledTexture {
  std::string name;
  uint32_t set = 0;
  /// A function names it, and it is neither a shadow map nor an array of bindings.
  bool wants_slot = false;
};

/// One location of an input or output.
struct Varying {
  std::string name;
  /// As written.
  std::string type;
  /// What the author pairs it by: its name, or in HLSL its semantic. Empty when that is its
  /// location.
  std::string key;
  /// 'f', 'i' or 'u'.
  char scalar = 'f';
  uint32_t components = 1;
  /// In the permutation, from 0.
  uint32_t line = 0;
  /// For an input: a function names it; and the shader's result always depends on it.
  bool mentioned = false;
  bool needed = false;
};

/// By location.
using Varyings = std::map<uint32_t, Varying>;

struct ShaderSurface {
  std::vector<SampledTexture> textures;
  /// Nullopt where a declaration takes a compiler to place.
  std::optional<Varyings> inputs;
  std::optional<Varyings> outputs;
};

ShaderSurface ReadSurface(std::string_view permutation, std::string_view stage);

}  // namespace databuild
