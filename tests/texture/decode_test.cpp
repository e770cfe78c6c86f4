#include <gmock/gmock.h>

#include "builders/texture/image_size.h"
#include "tests/support/test_project.h"
#include "tests/texture/fixture.h"

namespace databuild::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

class TextureDecode : public TextureTest {
 protected:
  /// Builds each file to NAME.ktx2, as RGBA.
  void BuildFolder(const fs::path& folder) const {
    for (const fs::path& path : fs::directory_iterator(folder)) {
      SCOPED_TRACE(path);
      box_.Write(path.filename().string() + ".ktx2", Build(Slurp(path), "rgba").bytes);
    }
  }

  void ExpectEveryCutFails(const Bytes& bytes) const {
    for (size_t length = 0; length < bytes.size(); ++length) {
      ASSERT_NE(ErrorCode(bytes.substr(0, length)), "") << length << " of " << bytes.size();
    }
    EXPECT_EQ(ErrorCode(bytes.substr(0, bytes.size() - 1)), "texture-cut-off");
  }
};

// Through the real program.
class TextureFiles : public TextureTest {
 protected:
  void SetUp() override {
    project_.Configure("[[rule]]\nmatch = \"**\"\ntexture.compress = false\n");
    fs::create_directories(project_.root() / "assets");
    fs::create_directory_symlink(project_.root() / "assets", box_.root() / "in");
  }

  std::vector<uint8_t> Pixels(const std::string& path) const {
    return Level({.bytes = project_.Cat(path)}, 0);
  }

  /// Adds an extension area and a footer.
  static Bytes WithAttributes(Bytes tga, char attributes) {
    const auto area = static_cast<uint32_t>(tga.size());
    AppendRaw(tga, uint16_t{495});
    tga += Bytes(492, '\0') + attributes;
    AppendRaw(tga, uint64_t{area});
    return tga + "TRUEVISION-XFILE." + '\0';
  }

  const TestProject project_;
};

TEST_F(TextureFiles, EveryExifOrientationComesOutUpright) {
  Python(R"(
for kind in ('jpg', 'png'):
    for number in range(1, 9):
        save_with_exif(f'in/{number}.{kind}', exif(number, '<>'[number % 2]))
    save_with_exif(f'in/late.{kind}', exif(6), late=True))");
  for (const auto& [path, entry] : project_.Manifest()) box_.Write(path, project_.Cat(path));
  EXPECT_EQ(Python(R"(
for path in Path('in').iterdir():
    expected = load_upright(str(path).replace('late', '6'))
    assert expected.shape[:2] == ((7, 13) if path.stem < '5' else (13, 7))
    if not np.array_equal(rgba(path.name), expected): print(path))"),
            "");
  const Settings facts = Build(box_.Read("in/6.jpg"), "rgba").facts;
  EXPECT_EQ(facts.Int("width"), 7);
  EXPECT_EQ(facts.Int("height"), 13);
}

TEST_F(TextureDecode, DamagedExifTurnsNothing) {
  Python(R"(
Path('in').mkdir()
damaged = [exif(0), exif(9), b'junk' * 9] + [exif(6)[:length] for length in range(32)]
for kind in ('jpg', 'png'):
    for index, data in enumerate(damaged):
        save_with_exif(f'in/{index}.{kind}', data))");
  for (const fs::path& path : fs::directory_iterator(box_.root() / "in")) {
    EXPECT_EQ(Build(Slurp(path), "rgba").facts.Int("width"), 13) << path;
  }
}

TEST_F(TextureFiles, ATgaHasAlphaWhenItsHeaderSaysSo) {
  const auto tga = [](uint8_t first, uint8_t second, char descriptor = 0x28) {
    Bytes bytes = Tga(2, 1, {10, 20, 30, first, 40, 50, 60, second});
    bytes[17] = descriptor;
    return bytes;
  };
  const std::map<std::string, std::tuple<Bytes, int, int>> files = {
      {"absent.tga", {WithAttributes(tga(0, 0), 0), 255, 255}},
      {"ignorable.tga", {WithAttributes(tga(0, 77), 1), 255, 255}},
      {"retained-zeros.tga", {WithAttributes(tga(0, 0), 2), 255, 255}},
      {"retained.tga", {WithAttributes(tga(77, 77), 2), 77, 77}},
      {"alpha.tga", {WithAttributes(tga(0, 0, 0x20), 3), 0, 0}},
      {"unknown.tga", {WithAttributes(tga(0, 77), 9), 0, 77}},
      {"no-bits.tga", {tga(77, 77, 0x20), 255, 255}},
      {"no-bits-cut-out.tga", {tga(0, 255, 0x20), 0, 255}}};
  for (const auto& [path, file] : files) project_.Add(path, std::get<Bytes>(file));
  project_.Add("premultiplied.tga",
               WithAttributes(Tga(3, 1, {0, 20, 51, 51, 1, 2, 3, 0, 200, 9, 9, 100}), 4));
  EXPECT_THAT(project_.Build().Diagnostics(), ElementsAre("ignorable.tga:1 texture-alpha-dropped"));
  for (const auto& [path, file] : files) {
    EXPECT_THAT(Pixels(path),
                ElementsAre(10, 20, 30, std::get<1>(file), 40, 50, 60, std::get<2>(file)))
        << path;
  }
  EXPECT_THAT(Pixels("premultiplied.tga"),
              ElementsAre(0, 100, 255, 51, 1, 2, 3, 0, 255, 23, 23, 100));
}

TEST_F(TextureFiles, ABmpHasAlphaWhenItHasAnAlphaMask) {
  Python(R"(
def save(name, compression, alpha, header_bytes, second=77):
    masks = struct.pack('<4I', 0xFF0000, 0xFF00, 0xFF, alpha).ljust(header_bytes - 40, b'\0')
    save_bmp(f'in/{name}.bmp', (2, 1), 32, bytes([3, 2, 1, 77, 6, 5, 4, second]), compression,
             masks, header_bytes)
save('plain', 0, 0xFF000000, 40)
save('varied', 0, 0, 40, second=9)
save('plain-v5', 0, 0, 124)
save('three-masks', 3, 0xFF000000, 40)
save('empty-mask', 3, 0, 108)
save('alpha-plain-v5', 0, 0xFF000000, 124)
save('alpha-masks', 3, 0xFF000000, 108)
save('alpha-four-masks', 6, 0xFF000000, 40))");
  const Built built = project_.Build();
  EXPECT_EQ(built.compiled.size(), 8);
  EXPECT_THAT(built.Diagnostics(), ElementsAre("varied.bmp:1 texture-alpha-dropped"));
  for (const std::string& path : built.compiled) {
    const int alpha = path.starts_with("alpha") ? 77 : 255;
    EXPECT_THAT(Pixels(path), ElementsAre(1, 2, 3, alpha, 4, 5, 6, alpha)) << path;
  }
}

TEST_F(TextureDecode, PngSuiteMatchesPillow) {
  SKIP_WITHOUT_SHARED();
  const fs::path suite = SharedFolder() / "data/pngsuite";
  fs::create_directory_symlink(suite, box_.root() / "suite");
  BuildFolder(suite);
  EXPECT_EQ(Python(R"(
pngs, bmps = list(Path('suite').glob('*.png')), list(Path('suite').glob('*.bmp'))
assert len(pngs) > 150 and bmps
for files, reference in ((pngs, load_png), (bmps, load)):
    for path in files:
        if not np.array_equal(rgba(path.name + '.ktx2'), reference(path)): print(path))"),
            "");
}

// Every job claims to be a PNG, so this also shows that content decides.
TEST_F(TextureDecode, EveryKindMatchesPillow) {
  Python("save_samples('in')");
  BuildFolder(box_.root() / "in");
  EXPECT_EQ(Python(R"(
for path in Path('in').iterdir():
    gap = np.abs(rgba(path.name + '.ktx2').astype(int) - load(path)).max()
    if gap > (1 if 'CMYK' in path.name else 0): print(path, gap))"),
            "");
}

TEST_F(TextureDecode, PeeksAtEveryKindAndRefusesEveryCut) {
  Python(R"(
save_samples('in')
save_hdr('in/flat.hdr', False, range(120, 133))
save_hdr('in/packed.hdr', True, range(120, 133)))");
  for (const fs::path& path : fs::directory_iterator(box_.root() / "in")) {
    SCOPED_TRACE(path);
    const Bytes bytes = Slurp(path);
    const ImageSize size = {13, path.extension() == ".hdr" ? 5U : 7U};
    EXPECT_EQ(PeekImageSize(bytes), size);
    for (size_t length = 0; length < bytes.size(); ++length) {
      ASSERT_EQ(PeekImageSize(bytes.substr(0, length)).value_or(size), size);
    }
    ExpectEveryCutFails(bytes);
  }
}

TEST_F(TextureDecode, BmpFormsThatStbLacks) {
  Python(R"(
palette = bytes([0, 0, 255, 0, 0, 255, 0, 0, 255, 0, 0, 0])
bgr = bytes([0, 0, 255, 0, 255, 0, 255, 0, 0])
masks = struct.pack('<4I', 0xFF000000, 0xFF0000, 0xFF00, 0xFF)
save_bmp('rle8', (3, 1), 8, bytes([0, 3, 0, 1, 2, 0, 0, 1]), 1, palette)
save_bmp('rle4', (3, 1), 4, bytes([2, 0x01, 1, 0x20, 0, 0, 0, 1]), 2, palette)
save_bmp('skip', (3, 1), 8, bytes([0, 2, 1, 0, 1, 1, 1, 2, 0, 1]), 1, palette)
save_bmp('os2', (3, 1), 8, bytes([0, 1, 2, 0]), 0, bgr, 12)
save_bmp('gap', (3, 1), 24, bgr + bytes(3), 0, bytes(10))
save_bmp('top', (1, -3), 8, struct.pack('<3I', 0, 1, 2), 0, palette)
save_bmp('v3', (3, 1), 32, struct.pack('<3I', 0xFF0000FF, 0xFF00FF, 0xFFFF), 3, masks, 56)
save_bmp('565', (3, 1), 16, struct.pack('<4H', 0xF800, 0x7E0, 0x1F, 0), 3,
         struct.pack('<3I', 0xF800, 0x7E0, 0x1F))
save_bmp('past', (1, 1), 8, bytes([200, 0, 0, 0]), 0, palette))");
  for (const char* name : {"rle8", "rle4", "skip", "os2", "gap", "top", "v3", "565"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(Level(Build(box_.Read(name), "rgba"), 0),
                ElementsAreArray({255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255}));
    ExpectEveryCutFails(box_.Read(name));
  }
  EXPECT_THAT(Level(Build(box_.Read("past"), "rgba"), 0), ElementsAre(0, 0, 0, 255));
}

TEST_F(TextureDecode, TgaRightToLeftAndUnusedAlpha) {
  Bytes tga = Tga(2, 1, {1, 2, 3, 0, 4, 5, 6, 0});
  EXPECT_THAT(Level(Build(tga, "rgba"), 0), ElementsAre(1, 2, 3, 0, 4, 5, 6, 0));
  tga[17] = 0x30;
  EXPECT_THAT(Level(Build(tga, "rgba"), 0), ElementsAre(4, 5, 6, 255, 1, 2, 3, 255));
}

TEST_F(TextureDecode, HarmlessFlawsChangeNothingAndDamageIsAnError) {
  Python("picture().save('a.png'); picture(64, 64).convert('RGB').save('a.jpg')");
  const Bytes png = box_.Read("a.png");
  const Bytes bad_profile("\0\0\0\1iCCPx\0\0\0\0", 13);
  EXPECT_EQ(Build(Bytes(png).insert(33, bad_profile) + "junk", "rgba").bytes,
            Build(png, "rgba").bytes);
  EXPECT_EQ(ErrorCode(Bytes(png).replace(50, 4, "junk")), "texture-corrupt");

  const Bytes jpeg = box_.Read("a.jpg");
  EXPECT_EQ(Build(Bytes(jpeg).insert(jpeg.find("\xFF\xDB"), "junk") + "junk", "rgba").bytes,
            Build(jpeg, "rgba").bytes);
  EXPECT_EQ(ErrorCode(jpeg.substr(0, jpeg.size() - 300) + "\xFF\xD9"), "texture-corrupt");
}

TEST_F(TextureDecode, RefusesWhatIsNoImageOrTooLarge) {
  EXPECT_EQ(ErrorCode(""), "texture-empty");
  EXPECT_EQ(ErrorCode("<html><body>Not found</body></html>"), "texture-unknown-format");
  EXPECT_EQ(ErrorCode(Tga(0, 1, {})), "texture-corrupt");
  EXPECT_EQ(ErrorCode("#?RGBE\n\n-Y 16384 +X 16384\n"), "texture-too-large");
  EXPECT_EQ(ErrorCode(Tga(16384, 1, Pattern(16384, 1, false))), "");
  const Result<CompileOutput> wide = Compile(Tga(16385, 9000, {}), "bc");
  ASSERT_FALSE(wide.ok());
  EXPECT_EQ(wide.error().cause, "the image is 16385x9000; the limit is 16384 pixels a side");
}

TEST_F(TextureDecode, HdrKeepsItsRange) {
  Python("save_hdr('flat', False); save_hdr('packed', True); save_hdr('sun', False, [150])");
  const CompileOutput half = Build(box_.Read("packed"), "bc");
  const CompileOutput astc = Build(box_.Read("packed"), "astc");
  EXPECT_EQ(half.facts.String("format"), "rgba16f");
  EXPECT_EQ(half.facts.String("color_space"), "linear");
  EXPECT_EQ(astc.facts.String("format"), "astc_hdr_4x4");
  EXPECT_EQ(Build(box_.Read("flat"), "rgba").bytes, half.bytes);
  box_.Write("half", half.bytes);
  box_.Write("astc", astc.bytes);
  Python(R"(
light = save_hdr('flat', False)
assert light.max() > 1000 and np.array_equal(rgba('half', 0, '<f2')[..., :3], light)
assert np.allclose(rgba('half', 4, '<f2')[0, 0], [*light.mean(axis=(0, 1)), 1], rtol=1e-3)
decode_astc('astc', '4x4', '-dh', 'ours.hdr')
astcenc('-th', 'flat', 'theirs.hdr', '4x4', '-medium')
assert Path('ours.hdr').read_bytes() == Path('theirs.hdr').read_bytes())");

  const CompileOutput sun = Build(box_.Read("sun"), "bc");
  EXPECT_EQ(sun.diagnostics.at(0).diagnostic.code, "texture-range");
  EXPECT_THAT(Level(sun, 2), ElementsAre(0xFF, 0x7B, 0xFF, 0x7B, 0xFF, 0x7B, 0, 0x3C));
  EXPECT_FALSE(Compile(box_.Read("flat"), "bc", {{"format", "bc3"}}).ok());
}

}  // namespace
}  // namespace databuild::testing
