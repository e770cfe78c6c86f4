#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tests/model/model_testing.h"
#include "tests/support/test_project.h"

namespace databuild::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

constexpr const char* kPrimitive = "meshes/0/primitives/0";
constexpr const char* kSquare = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
constexpr const char* kQuad = R"(o quad
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
vt 0 0.25
vt 1 1
vn 0 0 2
f 1/1/1 2/1/1 3/2/1 4/2/1
)";

Glb Compile(const std::string& text, const Files& files = {}) {
  return Glb(MustBuild("obj", text, files).bytes);
}

Elements Attribute(const Glb& glb, const std::string& name) {
  return glb.Read(glb.At(kPrimitive)["attributes"][name]);
}

TEST(Obj, KeepsEveryAttributeOfEveryTriangle) {
  const std::vector<double> a = {0, 0, 0, 0, 0, 1, 0, 0.75};
  const std::vector<double> b = {1, 0, 0, 0, 0, 1, 0, 0.75};
  const std::vector<double> c = {1, 1, 0, 0, 0, 1, 1, 0};
  const std::vector<double> d = {0, 1, 0, 0, 0, 1, 1, 0};
  for (const bool optimize : {true, false}) {
    const CompileOutput output = MustBuild("obj", kQuad, {}, optimize);
    const Glb glb(output.bytes);
    EXPECT_EQ(glb.Triangles(glb.At(kPrimitive)), (std::multiset<Elements>{{a, b, c}, {a, c, d}}));
    EXPECT_EQ(output.facts.Int("vertices"), 4);
  }
}

TEST(Obj, EveryWayToSaveItGivesTheSameBytes) {
  const std::string clean = kQuad;
  Bytes utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const Bytes& saved : {
           Replace(clean, "\n", "\r\n"),
           Replace(clean, "\n", "\r"),
           "\xEF\xBB\xBF" + clean,
           utf16,
           clean.substr(0, clean.size() - 1),
           "# caf\xE9 C:\\art\\\n" + clean + "\x1A",
           Replace(clean, " ", " \t"),
           Replace(clean, "\n", " # note\n\n  "),
           Replace(clean, "2/1/1 ", "2/1/1 \\\n"),
           Replace(clean, "1/1/1 2/1/1 3/2/1 4/2/1", "-4/-2/-1 -3/-2/-1 -2/-1/-1 -1/-1/-1"),
           Replace(clean, "v 1 1 0", "v +1.0 10e-1 .0 1.0"),
           Replace(clean, "vn 0 0 2", "vn -1.#IND00 nan -nan(ind)"),
       }) {
    EXPECT_EQ(MustBuild("obj", saved).bytes, MustBuild("obj", clean).bytes) << saved;
  }
  const std::string square = kSquare;
  for (const char* face : {"f 1// 2// 3//\n", "f 1/0/0 2/0/0 3/0/0\n", "f 1/1 2/2 3/3\n"}) {
    EXPECT_EQ(MustBuild("obj", square + face).bytes, MustBuild("obj", square + "f 1 2 3").bytes);
  }
}

using Outline = std::vector<std::array<int, 2>>;

// A triangle that strays outside the polygon makes the areas sum to more than its own.
void ExpectCovered(const Outline& outline) {
  for (size_t axis = 0; axis < 3; ++axis) {
    std::string text;
    std::string face = "f";
    double area = 0;
    for (size_t i = 0; i < outline.size(); ++i) {
      std::array<int, 3> position = {7, 7, 7};
      position[axis] = outline[i][0];
      position[(axis + 1) % 3] = outline[i][1];
      text += fmt::format("v {} {} {}\n", position[0], position[1], position[2]);
      face += fmt::format(" {}", i + 1);
      const auto& next = outline[(i + 1) % outline.size()];
      area += outline[i][0] * next[1] - outline[i][1] * next[0];
    }
    const Glb glb = Compile(text + face);
    const std::multiset<Elements> triangles = glb.Triangles(glb.At(kPrimitive));
    double covered = 0;
    for (const Elements& t : triangles) {
      const size_t u = axis;
      const size_t v = (axis + 1) % 3;
      covered += std::abs((t[1][u] - t[0][u]) * (t[2][v] - t[0][v]) -
                          (t[1][v] - t[0][v]) * (t[2][u] - t[0][u]));
    }
    EXPECT_EQ(triangles.size(), outline.size() - 2);
    EXPECT_EQ(covered, std::abs(area)) << text;
  }
}

TEST(Obj, ConcavePolygonsAreCoveredExactly) {
  const Outline dart = {{-1, 0}, {0, 5}, {1, 0}, {0, 10}};
  const Outline ell = {{0, 0}, {1, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}, {0, 1}};
  const Outline ring = {{0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0},
                        {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}};
  for (Outline outline : {dart, ell, ring}) {
    for (size_t turn = 0; turn < outline.size(); ++turn) {
      std::rotate(outline.begin(), outline.begin() + 1, outline.end());
      ExpectCovered(outline);
      ExpectCovered({outline.rbegin(), outline.rend()});
    }
  }
  std::mt19937 random(3);
  for (const int corners : {5, 9, 17, 40, 300}) {
    Outline star;
    for (int i = 0; i < corners; ++i) {
      const auto radius = static_cast<double>(1000 + random() % 9000);
      const double angle = 2 * std::numbers::pi * i / corners;
      star.push_back(
          {static_cast<int>(radius * std::cos(angle)), static_cast<int>(radius * std::sin(angle))});
    }
    ExpectCovered(star);
  }
}

TEST(Obj, NormalsAreMadeOnlyForSmoothFaces) {
  const std::string roof = "v 0 0 0\nv 0 1 0\nv 1 0 -1\nv -1 0 -1\n";
  const std::string faces = "f 1 3 2\nf 1 2 4\n";
  EXPECT_EQ(Compile(roof + "s off\n" + faces).At(kPrimitive)["attributes"].members.size(), 1);
  const Elements normals = Attribute(Compile(roof + "s 1\n" + faces), "NORMAL");
  ASSERT_EQ(normals.size(), 4);
  EXPECT_THAT(normals[0], Pointwise(DoubleNear(1e-6), std::vector<double>{0, 0, 1}));
}

TEST(Obj, KeepsVertexColors) {
  const Elements expected = {{1, 0, 0}, {0, 1, 0}, {1, 1, 1}};
  EXPECT_EQ(Attribute(Compile("v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0\nf 1 2 3"), "COLOR_0"),
            expected);
  EXPECT_EQ(Attribute(Compile("v 0 0 0 255 0 0\nv 1 0 0 0 255 0\nv 0 1 0 255 255 255\nf 1 2 3"),
                      "COLOR_0"),
            expected);
}

Glb BuildInProject(const std::string& text) {
  const TestProject project;
  project.Add("a.obj", text);
  EXPECT_THAT(project.Build("--strict"), Compiles({"a.obj"}));
  return Glb(project.Cat("a.obj"));
}

TEST(Obj, VertexColorsAreSrgb) {
  for (const char* color : {"0.5 0.02 1", "0.5 0.02 1 0.3", "127.5 5.1 255"}) {
    const Elements colors = Attribute(
        BuildInProject(fmt::format("v 0 0 0 {}\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", color)), "COLOR_0");
    ASSERT_EQ(colors.size(), 3);
    EXPECT_THAT(colors[0], Pointwise(DoubleNear(1e-5), std::vector<double>{0.21404, 0.00155, 1}));
    EXPECT_THAT(colors[1], Each(1));
  }
}

std::string TriangleAt(double x, double y, double edge) {
  return fmt::format("v {0} {1} 5\nv {2} {1} 5\nv {0} {3} 5\nf -3 -2 -1\n", x, y, x + edge,
                     y + edge);
}

// Adds up `nodes`, from the root down, as an engine does that holds each translation in floats.
void ExpectTriangleAt(const Glb& glb, const std::vector<size_t>& nodes, double x, double y,
                      double edge) {
  const std::vector<Json>& all = glb.root["nodes"].items;
  const Json& mesh = glb.At("meshes/" + all.at(nodes.back())["mesh"].text);
  Elements corners = glb.Read(mesh["primitives"].items.at(0)["attributes"]["POSITION"]);
  ASSERT_EQ(corners.size(), 3);
  const Elements expected = {{x, y, 5}, {x + edge, y, 5}, {x, y + edge, 5}};
  for (size_t corner = 0; corner < 3; ++corner) {
    for (const size_t node : nodes) {
      const std::vector<Json>& offset = all[node]["translation"].items;
      for (size_t i = 0; i < offset.size(); ++i) corners[corner][i] += std::stof(offset[i].text);
    }
    EXPECT_THAT(corners[corner], Pointwise(DoubleNear(edge / 1000), expected[corner]));
  }
}

TEST(Obj, AMeshFarFromTheOriginKeepsItsShape) {
  const Glb survey = BuildInProject("v 0 0 0\ns 1\n" + TriangleAt(4500000.01, -312000.07, 0.1));
  ExpectTriangleAt(survey, {0}, 4500000.01, -312000.07, 0.1);
  EXPECT_THAT(Attribute(survey, "NORMAL"), Each(ElementsAre(0, 0, 1)));
  ExpectTriangleAt(BuildInProject(TriangleAt(900.00001, 0, 0.0001)), {0}, 900.00001, 0, 0.0001);

  const std::string sites = "o site\n" + TriangleAt(4500000.01, 0, 0.1) + "g annex\n" +
                            TriangleAt(4700000.01, 0, 0.1) + "o marker\n" + TriangleAt(1, 2, 0.1);
  const Glb apart = BuildInProject(sites);
  ExpectTriangleAt(apart, {0}, 4500000.01, 0, 0.1);
  ExpectTriangleAt(apart, {0, 1}, 4700000.01, 0, 0.1);
  ExpectTriangleAt(apart, {2}, 1, 2, 0.1);
  EXPECT_EQ(ValidatorErrors({MustBuild("obj", sites).bytes}), "");
}

TEST(Obj, NeighboursShareAnOriginAndOrdinaryMeshesKeepTheirs) {
  const Glb tiles =
      Compile("o a\n" + TriangleAt(4500000, 0, 100) + "o b\n" + TriangleAt(4500100, 0, 100));
  EXPECT_EQ(tiles.At("nodes/0/translation").items.size(), 3);
  EXPECT_EQ(tiles.Text("nodes/0/translation"), tiles.Text("nodes/1/translation"));
  for (const std::string& text :
       {TriangleAt(900, 0, 0.5), TriangleAt(-10, 0, 90000), std::string("v 1 2 3\np 1\n")}) {
    EXPECT_EQ(Compile(text).Text("nodes"), R"([{"mesh": 0}])") << text;
  }
}

TEST(Obj, ANameThatIsNotUtf8IsBlamedOnItsEncoding) {
  const TestProject project;
  const auto build = [&](const std::string& obj, const std::string& mtl) {
    project.Add("a.obj", obj + kQuad);
    project.Add("Tür.mtl", mtl);
    return project.Build();
  };
  project.Add("grün.png", Png(1));
  const Built library = build("# \xA9\nmtllib T\xFCr.mtl\nusemtl a\n", "newmtl a\n");
  EXPECT_EQ(library.status, 0);
  EXPECT_THAT(library.Diagnostics(), ElementsAre("a.obj:2 text-encoding"));
  EXPECT_THAT(
      library.err,
      HasSubstr("'T\\xfcr.mtl' is in another encoding than UTF-8, so no file has that name"));
  EXPECT_THAT(build("mtllib Tür.mtl\n", "newmtl a\nmap_Kd gr\xFCn.png\n").Diagnostics(),
              ElementsAre("Tür.mtl:2 text-encoding"));
  EXPECT_THAT(build("g T\xFCr\ng T\xF6r\n", "").Diagnostics(),
              ElementsAre("a.obj:1 text-encoding"));
  EXPECT_THAT(build("mtllib Tür.mtl\nusemtl grün\n", "newmtl gr\xFCn\n").err,
              HasSubstr("differ in encoding"));
  EXPECT_THAT(
      build("mtllib Tür.mtl\nusemtl grün\n", "newmtl grün\nmap_Kd grün.png\n").Diagnostics(),
      IsEmpty());
}

TEST(Obj, ObjectsAndGroupsBecomeNodes) {
  const Bytes output = MustBuild("obj", std::string(kSquare) + R"(o My car
g left door
f 1 2 3
g wire
l 1 2 3
usemtl steel
p 4
g left door
f 1 3 4
o caf)"
                                                               "\xE9\nf 1 2\n")
                           .bytes;
  const Glb glb(output);
  EXPECT_EQ(glb.Text("nodes"),
            R"([{"name": "My car", "children": [1, 2]}, {"name": "left door", "mesh": 0}, )"
            R"({"name": "wire", "mesh": 1}, {"name": "caf�", "mesh": 2}])");
  EXPECT_EQ(glb.Text("scenes"), R"([{"nodes": [0, 3]}])");
  EXPECT_EQ(glb.Text("meshes/0/primitives/1/material"), "0");
  EXPECT_EQ(glb.Corners(glb.At("meshes/1/primitives/0")),
            (Elements{{0, 0, 0}, {1, 0, 0}, {1, 0, 0}, {1, 1, 0}}));
  EXPECT_EQ(glb.Text("meshes/1/primitives/1/mode"), "0");
  EXPECT_EQ(ValidatorErrors({output}), "");
}

TEST(Obj, MaterialsComeFromEveryLibrary) {
  const Files files = {{"lib\\old wall.mtl",
                        "\xEF\xBB\xBFnewmtl Material #25\r\nKd 0 0 0\r\nNs 250\r\n"
                        "map_Kd -s 2 4 -o 0.5 -clamp on red brick.png\r\n"
                        "map_Bump -bm 0.5 n.png\r\nmap_Ks n.png\r\n"},
                       {"b.mtl", "newmtl glass\nKd 0.5\nKe 2 0 0\nd 0.25\nPm 1\nPr 0.1\n"},
                       {"c.mtl", "newmtl glass\nKd 1 1 1\nnewmtl unused\nmap_Kd n.png\n"},
                       {"red brick.png", ""},
                       {"n.png", ""}};
  const CompileOutput output =
      MustBuild("obj",
                std::string("mtllib lib\\old wall.mtl b.mtl\nmtllib c.mtl\n") + kSquare +
                    "usemtl Material #25\nf 1 2 3\nusemtl glass\nf 1 3 4\nusemtl glas\nf 1 2 4\n",
                files);
  const Glb glb(output.bytes);
  EXPECT_EQ(glb.Text("materials/0"),
            R"({"name": "Material #25", "normalTexture": {"index": 1, "scale": 0.5}, )"
            R"("extras": {"specularTexture": {"index": 1}}, "pbrMetallicRoughness": )"
            R"({"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 0, "roughnessFactor": 0.5, )"
            R"("baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": )"
            R"({"offset": [0.5, -3], "scale": [2, 4]}}}}})");
  EXPECT_EQ(glb.Text("materials/1"),
            R"({"name": "glass", "emissiveFactor": [1, 0, 0], "alphaMode": "BLEND", )"
            R"("pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 0.25], )"
            R"("metallicFactor": 1, "roughnessFactor": 0.1}})");
  EXPECT_EQ(glb.Text("textures"),
            R"([{"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}}, )"
            R"({"extensions": {"EXT_texture_webp": {"source": 1}}}])");
  EXPECT_EQ(glb.At("images/0/extras/guid").text, GuidOf("red brick.png").ToString());
  EXPECT_EQ(glb.Text("extensionsRequired"), R"(["EXT_texture_webp"])");
  EXPECT_THAT(output.references, ElementsAre(Reference{GuidOf("red brick.png"), false, "baseColor"},
                                             Reference{GuidOf("n.png"), false, "normal"},
                                             Reference{GuidOf("n.png"), false, "specular"}));
  ASSERT_EQ(output.diagnostics.size(), 1);
  EXPECT_EQ(output.diagnostics[0].diagnostic,
            Warning("model-material", "no material library defines 'glas'",
                    "add it with newmtl, or correct the name", {11, 8}));
  EXPECT_EQ(ValidatorErrors({output.bytes}), "");
}

TEST(Obj, BuildsWithoutItsLibraryOrTextures) {
  const std::string text = std::string("mtllib m.mtl\nusemtl a\n") + kQuad;
  std::vector<Bytes> outputs;
  for (const Files& files :
       {Files{}, Files{{"m.mtl", ""}},
        Files{{"m.mtl", "newmtl a\nKd 1 0 0\nmap_Kd C:\\Users\\Ana\\a.png\nbump /home/a/n.png"}}}) {
    const CompileOutput output = MustBuild("obj", text, files);
    EXPECT_THAT(output.references, IsEmpty());
    EXPECT_EQ(Glb(output.bytes).Text("materials/0/name"), "\"a\"");
    outputs.push_back(output.bytes);
  }
  EXPECT_EQ(Glb(outputs[2]).Text("materials/0/pbrMetallicRoughness/baseColorFactor"),
            "[1, 0, 0, 1]");
  EXPECT_EQ(ValidatorErrors(outputs), "");
}

TEST(Obj, ScansAndRewritesLibrariesAndMaps) {
  const std::string obj = "# mtllib no.mtl\r\nmtllib a b.mtl \\\r\n \"c.MTL\"\r\nv 0 0 0\r\n";
  const auto library = [](const char* name, Position at) {
    return Request{LinkKind::kInclude, name, at, IfMissing::kWarn, "", "mtl"};
  };
  EXPECT_THAT(Models().Scan({obj, "obj"})->requests,
              ElementsAre(library("a b.mtl", {2, 8}), library("c.MTL", {3, 3})));
  EXPECT_EQ(*Models().Rewrite({obj, "obj"}, {{"c.MTL", "../x y.mtl"}}),
            Replace(obj, "c.MTL", "../x y.mtl"));

  const std::string mtl =
      "newmtl a\nmap_Kd -s 1 1 2 a#.png\n\tbump 2 a#.png\nmap_d .\nmap_Ka b.gif";
  EXPECT_THAT(
      Models().Scan({mtl, "mtl", "mtl"})->requests,
      ElementsAre(
          Request{LinkKind::kReference, "a#.png", {2, 17}, IfMissing::kWarn, "Texture", "color"},
          Request{LinkKind::kReference, "2 a#.png", {3, 7}, IfMissing::kWarn, "Texture", "normal"},
          Request{LinkKind::kReference, "b.gif", {5, 8}, IfMissing::kWarn, "", "color"}));
  EXPECT_EQ(*Models().Rewrite({mtl, "mtl", "mtl"}, {{"a#.png", "new/é.png"}}),
            Replace(mtl, "1 2 a#.png", "1 2 new/é.png"));
}

TEST(Obj, ALibraryIsFoundAnywhereAndInAnyCase) {
  const std::string obj = std::string("mtllib a.mtl\n") + kQuad + "MTLLIB \\\n z.mtl\nf 1 2 3\n";
  const Result<ScanOutput> scan = Models().Scan({obj, "obj"});
  ASSERT_TRUE(scan.ok());
  ASSERT_EQ(scan->requests.size(), 2U);
  EXPECT_EQ(scan->requests[1].name, "z.mtl");
  EXPECT_EQ(scan->requests[1].at.line, 12U);
}

TEST(Obj, BadInputNamesItsLineAndCause) {
  const auto error = [](const std::string& tail) { return ErrorOf(Build("obj", kSquare + tail)); };
  EXPECT_EQ(ErrorOf(Build("obj", "")), "0:0 model-empty: the file has no faces, lines or points");
  EXPECT_EQ(error("v 1,5 0 0\n"), "5:3 model-invalid: '1,5' is not a number");
  EXPECT_EQ(error("v 1 nan 0\n"), "5:5 model-invalid: 'nan' is not a number");
  EXPECT_EQ(error("v 1 2"), "5:1 model-truncated: 'v' has 2 of its 3 numbers");
  EXPECT_EQ(error("f 1 2"), "5:1 model-truncated: 'f' has 2 of the 3 corners that it needs");
  EXPECT_EQ(error("f 1//1 2//1 3/"), "5:13 model-truncated: the file ends inside a corner");
  EXPECT_EQ(error("f 0 1 2\n"),
            "5:3 model-invalid: '0' is not a corner such as 1, 1/2, 1//3 or 1/2/3");
  const std::vector<std::string> beyond = {error("f 1 2 5\n"), error("f 1 2 -5\n")};
  EXPECT_THAT(beyond,
              Each("5:1 model-invalid: a corner names a 'v' that is not among the file's 4"));
  EXPECT_EQ(error("vt 0 0\nf 1/-2 2/1 3/1\n"),
            "6:1 model-invalid: a corner names a 'vt' that is not among the file's 1");
  for (const std::string corner : {"1/99999999999", "1/1/1/1", "1x", "/1", "1/-"}) {
    EXPECT_EQ(error("f " + corner + " 2 3\n"),
              "5:3 model-invalid: '" + corner + "' is not a corner such as 1, 1/2, 1//3 or 1/2/3");
  }
  EXPECT_EQ(error(std::string("\0x", 2)),
            "5:1 model-invalid: this is binary data, not a Wavefront text file");
  EXPECT_EQ(error("f" + Replace(std::string(4097, '1'), "1", " 1")),
            "5:1 model-too-large: a face may have 4096 corners at most");
}

TEST(Obj, EveryTruncationIsAnErrorOrAValidModel) {
  const std::string obj =
      std::string("mtllib m.mtl\nusemtl a\n") + kQuad + "s 1\nf 1 2 -1\nl 1 2\n";
  const std::string mtl = "newmtl a\nKd 1 .5 0\nd 0.5\nmap_Kd -o 1 2 -clamp on a.png\nKe 1e-2\n";
  std::set<Bytes> outputs;
  for (size_t size = 0; size <= obj.size(); ++size) {
    const Result<CompileOutput> output = Build("obj", obj.substr(0, size));
    if (output.ok()) outputs.insert(output->bytes);
  }
  for (size_t size = 0; size <= mtl.size(); ++size) {
    outputs.insert(MustBuild("obj", obj, {{"m.mtl", mtl.substr(0, size)}, {"a.png", ""}}).bytes);
  }
  EXPECT_EQ(ValidatorErrors({outputs.begin(), outputs.end()}), "");
}

TEST(ModelTesting, TheValidatorReportsErrors) {
  EXPECT_THAT(ValidatorErrors({PackGlb(R"({"asset": {"version": "2.0"}, "scene": 3})", "x")}),
              HasSubstr("UNRESOLVED_REFERENCE"));
}

}  // namespace
}  // namespace databuild::testing
