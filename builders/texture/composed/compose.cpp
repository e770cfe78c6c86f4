#include "builders/texture/composed/compose.h"

#include <fmt/core.h>

#include "builders/texture/composed/cube.h"
#include "builders/texture/containers/container.h"
#include "builders/texture/decode.h"
#include "builders/texture/depth.h"
#include "builders/texture/format.h"

namespace databuild::texture {
namespace {

class Composer {
 public:
  Composer(const Composition& composition, const Job& job, const Settings& settings,
           std::vector<Diagnostic>& warnings)
      : composition_(composition), job_(job), settings_(settings), warnings_(warnings) {}

  Result<Surfaces> Run() {
    if (composition_.kind == Composition::Kind::kChannels) return Pack();
    const auto count = static_cast<uint32_t>(composition_.inputs.size());
    if (composition_.kind == Composition::Kind::kLayers) return Stack({.layers = count});
    return count == 1 ? Unfold() : Stack({.faces = kCubeFaces});
  }

 private:
  using Input = Composition::Input;

  const Input& first() const { return composition_.inputs.front(); }

  static Diagnostic About(const Input& input, Diagnostic diagnostic) {
    diagnostic.cause = fmt::format("'{}': {}", input.path, diagnostic.cause);
    return diagnostic.At(input.at);
  }

  static Diagnostic Mistake(const Input& input, const std::string& what, std::string fix) {
    return Error(codes::kTextureComposition, fmt::format("'{}' {}", input.path, what),
                 std::move(fix), input.at);
  }

  Result<Image> Load(const Input& input) {
    const InputLink* link = job_.source().Find(LinkKind::kInclude, input.path);
    if (link == nullptr || !link->file)
      return Mistake(input, "was not found", "correct the path, or add the file");
    const Bytes& bytes = job_.files[*link->file].bytes;
    if (IsContainer(bytes)) {
      const Result<Container> container = ReadContainer(bytes);
      if (container.ok() && container->shape.images() > 1)
        return Mistake(input, "holds several images", "use it on its own, or name single images");
    }
    std::vector<Diagnostic> own;
    Result<Image> image = DecodeImage(bytes, own, MeaningOf(settings_));
    for (Diagnostic& warning : own) warnings_.push_back(About(input, std::move(warning)));
    if (!image.ok()) return About(input, image.error());
    if (&input == &first()) size_ = image->size;
    if (image->size == size_) return image;
    return Mistake(input,
                   fmt::format("is {}, and '{}' is {}", BlockName(image->size), first().path,
                               BlockName(size_)),
                   "give all the images one size");
  }

  Result<Surfaces> Stack(Shape shape) {
    Surfaces stack{shape};
    bool all_deep = true;
    for (const Input& input : composition_.inputs) {
      DB_ASSIGN(Image image, Load(input));
      DB_TRY(CheckLimits(size_, image.hdr, shape.images()));
      if (shape.faces == kCubeFaces && size_.width != size_.height)
        return Mistake(input, "is " + BlockName(size_), "make each face square");
      if (!stack.chains.empty() && image.hdr != stack.first().hdr) {
        return Mistake(input, fmt::format("and '{}' are not both HDR", first().path),
                       "save all the images as HDR, or none");
      }
      all_deep &= image.deep;
      stack.Add(std::move(image));
    }
    if (all_deep) return stack;
    for (std::vector<Image>& chain : stack.chains) NarrowToBytes(chain[0]);
    return stack;
  }

  Result<Surfaces> Unfold() {
    DB_ASSIGN(Image image, Load(first()));
    const bool srgb = IsSrgb(settings_, image);
    if (srgb) NarrowToBytes(image);
    std::optional<Surfaces> cube =
        CubeOf(image, ContentOf(settings_, image, srgb, HasAlpha(image)), job_.threads);
    if (cube) return *std::move(cube);
    return Mistake(first(),
                   fmt::format("is {}, which is no strip, cross or panorama", BlockName(size_)),
                   "make it 6:1 or 1:6 for a strip, 4:3 or 3:4 for a cross, or 2:1 for a panorama");
  }

  // In 16 bits, which hold a byte exactly, so that only one source is in memory at a time.
  Result<Surfaces> Pack() {
    constexpr Content kNumbers{Content::Color::kLinear, false};
    Image packed;
    bool any_wide = false;
    for (const Input& input : composition_.inputs) {
      DB_ASSIGN(const Image image, Load(input));
      any_wide |= image.deep || image.hdr;
      if (&input == &first()) packed = Image::Blank(size_, false, true);
      std::vector<Texel> from(size_.width);
      std::vector<Texel> to(size_.width, std::bit_cast<Texel>(composition_.constants));
      bool clipped = false;
      for (uint32_t y = 0; y < size_.height; ++y) {
        LoadRow(image, y, kNumbers, from);
        if (&input != &first()) LoadRow(packed, y, kNumbers, to);
        for (size_t x = 0; x < to.size(); ++x) {
          const float value = to[x][input.to] = from[x][input.from];
          clipped |= value < 0 || value > 1;
        }
        StoreRow(to, kNumbers, packed, y);
      }
      if (!clipped) continue;
      warnings_.push_back(
          About(input, Warning(codes::kTextureRange, "values outside 0 to 1 were clamped",
                               "scale the image's values into that range")));
    }
    if (!any_wide) NarrowToBytes(packed);
    Surfaces surfaces;
    surfaces.Add(std::move(packed));
    return surfaces;
  }

  const Composition& composition_;
  const Job& job_;
  const Settings& settings_;
  std::vector<Diagnostic>& warnings_;
  /// The first image's.
  ImageSize size_;
};

}  // namespace

Result<Surfaces> Compose(const Composition& composition, const Job& job, const Settings& settings,
                         std::vector<Diagnostic>& warnings) {
  return Composer(composition, job, settings, warnings).Run();
}

}  // namespace databuild::texture
