#include "builders/texture/plain_png.h"

#include <fmt/core.h>

#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

// Random bytes behind each filter in turn, in IDAT chunks of 100 bytes.
constexpr const char* kSavePng = R"(
def chunk(body):
    return struct.pack('>I', len(body) - 4) + body + struct.pack('>I', zlib.crc32(body))
def save(name, width, channels, filters=(4, 3, 2, 1, 0), before=b'', rows=40, change=bytes):
    noise = np.random.default_rng(1)
    data = b''.join(bytes([filters[y % len(filters)]]) + noise.bytes(width * channels) for y in range(rows))
    data = change(zlib.compress(data))
    header = struct.pack('>IIBB3x', width, 40, 8, 2 if channels == 3 else 6)
    parts = b''.join(chunk(b'IDAT' + data[at:at + 100]) for at in range(0, len(data), 100))
    Path(name).write_bytes(b'\x89PNG\r\n\x1a\n' + chunk(b'IHDR' + header) + before + parts + chunk(b'IEND'))
)";

using PlainPng = TextureTest;

TEST_F(PlainPng, ReadsEveryFilterAsPillowDoes) {
  Python(kSavePng + std::string(R"(
for width in (1, 2, 333):
    for channels in (3, 4):
        save(f'{width}-{channels}.png', width, channels, before=chunk(b'tEXta\0b'))
        load(f'{width}-{channels}.png').tofile(f'{width}-{channels}'))"));
  for (const uint32_t width : {1, 2, 333}) {
    for (const int channels : {3, 4}) {
      const std::string name = fmt::format("{}-{}", width, channels);
      texture::Image image = texture::Image::Blank({width, 40});
      // Without room for the joined chunks, and with it.
      for (const size_t capacity : {0, 1 << 20}) {
        image.pixels.assign(image.pixels.size(), 'x').reserve(capacity);
        ASSERT_TRUE(texture::ReadPlainPng(box_.Read(name + ".png"), image)) << name;
        EXPECT_TRUE(image.pixels == box_.Read(name)) << name;
      }
    }
  }
}

TEST_F(PlainPng, FaultsAreStillErrors) {
  Python(kSavePng + std::string(R"(
save('filter', 9, 3, filters=(0, 5))
save('short', 9, 3, rows=39)
save('stream', 9, 4, change=lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:])
save('critical', 9, 3, before=chunk(b'ABCD'))
save('checksum', 9, 3)
data = bytearray(Path('checksum').read_bytes())
data[-13] ^= 1
Path('checksum').write_bytes(data))"));
  for (const char* name : {"filter", "short", "stream", "critical", "checksum"}) {
    texture::Image image = texture::Image::Blank({9, 40});
    EXPECT_FALSE(texture::ReadPlainPng(box_.Read(name), image)) << name;
    EXPECT_EQ(ErrorCode(box_.Read(name)), "texture-corrupt") << name;
  }
}

}  // namespace
}  // namespace databuild::testing
