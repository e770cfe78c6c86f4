#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>

#include <functional>
#include <set>
#include <stdexcept>
#include <vector>

#include "builders/texture/decode.h"
#include "core/platform/host.h"

namespace databuild::texture {
namespace {

class MemoryStream final : public Imf::IStream {
 public:
  explicit MemoryStream(ByteView bytes) : Imf::IStream(""), bytes_(bytes) {}

  bool ran_out() const { return ran_out_; }
  bool read(char* out, int length) override {
    if (length < 0 || at_ > bytes_.size() || static_cast<size_t>(length) > bytes_.size() - at_) {
      ran_out_ = true;
      throw Iex::InputExc("the file ends early");
    }
    at_ += bytes_.copy(out, length, at_);
    return at_ < bytes_.size();
  }
  uint64_t tellg() override { return at_; }
  void seekg(uint64_t at) override { at_ = at; }

 private:
  ByteView bytes_;
  uint64_t at_ = 0;
  bool ran_out_ = false;
};

using ChannelNames = std::array<std::string, 4>;

// For red, green, blue and alpha. One name for all three colours is grey.
std::optional<ChannelNames> ChannelsOfLayer(const Imf::ChannelList& all,
                                            const std::string& prefix) {
  const auto has = [&](const char* name) { return all.findChannel(prefix + name) != nullptr; };
  if (has("R") || has("G") || has("B"))
    return ChannelNames{prefix + "R", prefix + "G", prefix + "B", prefix + "A"};
  if (has("X")) return ChannelNames{prefix + "X", prefix + "Y", prefix + "Z", prefix + "A"};
  if (has("Y")) return ChannelNames{prefix + "Y", prefix + "Y", prefix + "Y", prefix + "A"};
  return std::nullopt;
}

ChannelNames ChooseChannels(const Imf::ChannelList& all) {
  if (auto second = all.begin(); second != all.end() && ++second == all.end()) {
    const std::string only = all.begin().name();
    return {only, only, only, "A"};
  }
  std::set<std::string> layers;
  all.layers(layers);
  std::vector<std::string> prefixes = {""};
  // Blender's name for the whole picture.
  for (const std::string& layer : layers) {
    if (layer.ends_with("Combined")) prefixes.push_back(layer + ".");
  }
  for (const std::string& layer : layers) prefixes.push_back(layer + ".");
  for (const std::string& prefix : prefixes) {
    if (const std::optional<ChannelNames> names = ChannelsOfLayer(all, prefix)) return *names;
  }
  throw std::runtime_error("it has several channels, and none is named R, G, B, X or Y");
}

// The image is the display window. `read` puts a row of the data window in `row`.
Image ReadRows(const Imf::Header& header, ImageSize size, bool has_alpha,
               const std::vector<Imf::Rgba>& row, const std::function<void(int)>& read) {
  const Imath::Box2i& data = header.dataWindow();
  const Imath::Box2i& shown = header.displayWindow();
  Image image{size, true};
  image.pixels.reserve(size.pixels() * sizeof(Imf::Rgba));
  const Imf::Rgba nothing(0, 0, 0, has_alpha ? 0 : 1);
  for (int y = shown.min.y; y <= shown.max.y; ++y) {
    const bool is_stored = y >= data.min.y && y <= data.max.y;
    if (is_stored) read(y);
    for (int x = shown.min.x; x <= shown.max.x; ++x) {
      const Imf::Rgba& pixel =
          is_stored && x >= data.min.x && x <= data.max.x ? row[x - data.min.x] : nothing;
      image.pixels.append(reinterpret_cast<const char*>(&pixel), sizeof pixel);
    }
  }
  return image;
}

// Only this interface makes RGB of luminance and chroma.
Image ReadChroma(MemoryStream& stream, ImageSize size, bool has_alpha,
                 std::vector<Imf::Rgba>& row) {
  stream.seekg(0);
  Imf::RgbaInputFile file(stream, 0);
  file.setFrameBuffer(row.data() - file.dataWindow().min.x, 1, 0);
  return ReadRows(file.header(), size, has_alpha, row, [&](int y) { file.readPixels(y); });
}

void ReadExr(MemoryStream& stream, ImageSize size, Decoded& decoded) {
  // The data window may be larger than the picture.
  Imf::Header::setMaxImageSize(2 * kMaxImageSide, 2 * kMaxImageSide);
  Imf::Header::setMaxTileSize(kMaxImageSide, kMaxImageSide);
  Imf::InputFile file(stream, 0);
  const Imf::Header& header = file.header();
  const Imath::V2i shown = header.displayWindow().size() + Imath::V2i(1);
  if (size != ImageSize{uint32_t(shown.x), uint32_t(shown.y)})
    throw std::runtime_error("its header gives two sizes");
  if (Imf::hasChromaticities(header)) {
    const Imf::Chromaticities& c = Imf::chromaticities(header);
    decoded.primaries = {c.red.x,  c.red.y,  c.green.x, c.green.y,
                         c.blue.x, c.blue.y, c.white.x, c.white.y};
  }
  const ChannelNames names = ChooseChannels(header.channels());
  const bool grey = names[0] == names[1];
  const bool has_alpha = names[3] != names[0] && header.channels().findChannel(names[3]) != nullptr;
  std::vector<Imf::Rgba> row(header.dataWindow().size().x + 1, Imf::Rgba(0, 0, 0, 1));
  if (header.channels().findChannel("RY") != nullptr) {
    decoded.image = ReadChroma(stream, size, has_alpha, row);
    return;
  }
  Imf::FrameBuffer buffer;
  char* origin = reinterpret_cast<char*>(row.data() - header.dataWindow().min.x);
  for (size_t c = 0; c < 4; ++c) {
    if (c == 3 ? has_alpha : c == 0 || !grey)
      buffer.insert(names[c], Imf::Slice(Imf::HALF, origin + c * 2, sizeof(Imf::Rgba), 0));
  }
  file.setFrameBuffer(buffer);
  decoded.image = ReadRows(header, size, has_alpha, row, [&](int y) {
    file.readPixels(y);
    if (!grey) return;
    for (Imf::Rgba& pixel : row) pixel.g = pixel.b = pixel.r;
  });
}

void WriteExr(const Image& image, bool has_alpha, Imf::OStream& stream) {
  Imf::Header header(static_cast<int>(image.size.width), static_cast<int>(image.size.height));
  header.compression() = Imf::ZIP_COMPRESSION;
  Imf::RgbaOutputFile file(stream, header, has_alpha ? Imf::WRITE_RGBA : Imf::WRITE_RGB, 0);
  file.setFrameBuffer(reinterpret_cast<const Imf::Rgba*>(image.Row(0)), 1, image.size.width);
  file.writePixels(static_cast<int>(image.size.height));
}

void Attempt(std::string& problem, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    problem = failure.what();
  }
}

}  // namespace

DATABUILD_EXPORT void DataBuildReadExr(ByteView bytes, ImageSize size, Decoded& decoded,
                                       std::string& problem) {
  MemoryStream stream(bytes);
  Attempt(problem, [&] { ReadExr(stream, size, decoded); });
  // The library starts by naming the file, which has no name here.
  constexpr std::string_view kNoName = "\"\". ";
  if (const size_t at = problem.find(kNoName); at != std::string::npos)
    problem.erase(0, at + kNoName.size());
  if (!problem.empty() && stream.ran_out()) problem = kExrCutOff;
}

DATABUILD_EXPORT void DataBuildWriteExr(const Image& image, bool has_alpha, Bytes& out,
                                        std::string& problem) {
  Imf::StdOSStream stream;
  Attempt(problem, [&] { WriteExr(image, has_alpha, stream); });
  out = stream.str();
}

}  // namespace databuild::texture
