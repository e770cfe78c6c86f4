#pragma once
#include <string_view>

namespace viewer {

/// A compiled texture, in OpenGL.
class Texture {
 public:
  /// Throws for one that is neither RGBA8 nor BC.
  explicit Texture(std::string_view ktx2);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture();

  void Bind() const;

 private:
  unsigned name_ = 0;
};

}  // namespace viewer
