#include <astcenc.h>
#include <fmt/core.h>

#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "builders/texture/codecs.h"

namespace databuild::texture {
namespace {

constexpr astcenc_swizzle kNoSwizzle{ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};

struct Context {
  TextureFormat format;
  Quality quality;
  std::unique_ptr<astcenc_context, void (*)(astcenc_context*)> handle;
};

Status Check(astcenc_error error) {
  if (error == ASTCENC_SUCCESS) return {};
  return Error(codes::kTextureCodec,
               fmt::format("astcenc failed: {}", astcenc_get_error_string(error)),
               "build again with fewer jobs (-j); if it still fails, report it");
}

Result<Context> MakeContext(const TextureFormat& format, Quality quality, unsigned flags) {
  const astcenc_profile profile = format.encoding == Encoding::kAstcHdr ? ASTCENC_PRF_HDR_RGB_LDR_A
                                  : format.srgb                         ? ASTCENC_PRF_LDR_SRGB
                                                                        : ASTCENC_PRF_LDR;
  const float effort = quality == Quality::kFast     ? ASTCENC_PRE_FAST
                       : quality == Quality::kMedium ? ASTCENC_PRE_MEDIUM
                                                     : ASTCENC_PRE_THOROUGH;
  astcenc_config config{};
  DB_TRY(Check(astcenc_config_init(profile, format.block.width, format.block.height, 1, effort,
                                   flags, &config)));
  astcenc_context* handle = nullptr;
  DB_TRY(Check(astcenc_context_alloc(&config, 1, &handle)));
  return Context{format, quality, {handle, astcenc_context_free}};
}

/// Making a context costs far more than compressing a small texture. They are pooled rather than
/// kept per thread, because a job's extra threads end with it.
class ContextPool {
 public:
  Result<Context> Take(const TextureFormat& format, Quality quality) {
    const std::unique_lock lock(mutex_);
    for (auto idle = idle_.begin(); idle != idle_.end(); ++idle) {
      if (idle->format != format || idle->quality != quality) continue;
      Context context = std::move(*idle);
      idle_.erase(idle);
      return context;
    }
    // Under the lock, because astcenc also fills a global table here.
    return MakeContext(format, quality, ASTCENC_FLG_SELF_DECOMPRESS_ONLY);
  }

  void Return(Context context) {
    const std::unique_lock lock(mutex_);
    idle_.push_front(std::move(context));
    if (idle_.size() > capacity_) idle_.pop_back();
  }

 private:
  const size_t capacity_ = std::thread::hardware_concurrency() + 8;
  std::mutex mutex_;
  std::list<Context> idle_;  // Guarded by mutex_. The most recently used is first.
};

}  // namespace

Status CompressAstc(const Strip& strip, const TextureFormat& format, Quality quality, char* out) {
  static ContextPool pool;
  DB_ASSIGN(Context context, pool.Take(format, quality));
  const auto blocks = static_cast<uint32_t>(strip.visible.size());
  void* pixels = const_cast<char*>(strip.pixels.data());  // Only read.
  astcenc_image image{format.block.width, format.block.height * blocks, 1,
                      format.encoding == Encoding::kAstcHdr ? ASTCENC_TYPE_F16 : ASTCENC_TYPE_U8,
                      &pixels};
  DB_TRY(Check(astcenc_compress_image(context.handle.get(), &image, &kNoSwizzle,
                                      reinterpret_cast<uint8_t*>(out),
                                      size_t{blocks} * format.block_bytes(), 0)));
  pool.Return(std::move(context));
  return {};
}

Result<Image> DecompressAstc(ByteView blocks, const TextureFormat& format, ImageSize size) {
  // One for a thread, since a texture has many images.
  thread_local std::optional<Context> context;
  if (!context || context->format != format) {
    DB_ASSIGN(context, MakeContext(format, Quality::kFast, ASTCENC_FLG_DECOMPRESS_ONLY));
  }
  Image image = Image::Blank(size, format.is_hdr());
  void* pixels = image.pixels.data();
  astcenc_image out{size.width, size.height, 1, image.hdr ? ASTCENC_TYPE_F16 : ASTCENC_TYPE_U8,
                    &pixels};
  DB_TRY(Check(astcenc_decompress_image(context->handle.get(),
                                        reinterpret_cast<const uint8_t*>(blocks.data()),
                                        blocks.size(), &out, &kNoSwizzle, 0)));
  return image;
}

}  // namespace databuild::texture
