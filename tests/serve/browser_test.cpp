// What a stock loader in a browser needs: names that lead to files, media types, and CORS.
#include "core/digest.h"
#include "core/text.h"
#include "tests/serve/served.h"

namespace databuild::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kDevServer = "http://localhost:5173";

std::string From(const std::string& origin) { return "-H 'Origin: " + origin + "' "; }

std::string Escaped(const std::string& name) {
  std::string url;
  for (const char c : name)
    url += c == '#' || c == '%' || c == ' ' ? fmt::format("%{:02X}", c) : std::string(1, c);
  return url;
}

class Browser : public Served {
 protected:
  Browser() {
    Add("props/mesh.bin", TriangleBuffer(1));
    Add("props/crate.gltf", Gltf("mesh.bin", "../ui/icon.png"));
    Add("props/fox.gltf", Gltf("mesh.bin", DataUri(Png(3))));
  }

  std::string Header(const std::string& name, const std::string& path,
                     const std::string& flags = "") const {
    const std::string head = Get(path, "-D - -o ../body " + flags).out;
    for (const std::string_view line : Split(head, '\n')) {
      if (line.starts_with(name + ":")) return std::string(Trim(line.substr(name.size() + 1)));
    }
    return "";
  }
  std::string Reader(const std::string& path, const std::string& flags) const {
    return Header("Access-Control-Allow-Origin", path, flags);
  }
  static std::string Preflight(const std::string& origin, const std::string& method) {
    return From(origin) + "-X OPTIONS -H 'Access-Control-Request-Method: " + method + "'";
  }
  /// With every kind of name: parts, variants, escapes, and names too long for a folder.
  void AddOddNames() const {
    Add("props/wall one.png", Png(4));
    Add("props/wall.gltf", Gltf("mesh.bin", "wall%20one.png"));
    std::string bumpy = Gltf("mesh.bin", "wall%20one.png");
    Add("props/bumpy.gltf", bumpy.replace(bumpy.find("emissive"), 8, "normal"));
    Add("old.v1#a b/take.png#2.png", Png(5));
    Add("C#/take~2.png", Png(6));
    Add("props/" + std::string(250, 'n') + ".gltf", Gltf("mesh.bin", DataUri(Png(7))));
    Add("hit.wav", Wav(1));
    Add("glow.frag", Frag("", "1.0"));
    Add("glow.material.json", R"({"shaders": ["glow.frag"]})");
  }
  void ExpectAsAnExport() const {
    const Built exported = Invoke("export ../exported");
    ASSERT_EQ(exported.status, 0) << exported.err;
    const Json index = *ParseJson(Read("../exported/manifest.json"));
    EXPECT_THAT(WriteJson(index), AllOf(HasSubstr("one.png~as-"), HasSubstr("fox.gltf~")));
    for (const Json& asset : index["assets"].items) {
      for (const std::string& name : {asset["file"].text, asset["path"].text})
        EXPECT_EQ(Sha256(Get("/assets/" + Escaped(name)).out).Hex(), asset["digest"].text) << name;
    }
  }
};

TEST_F(Browser, EveryExportedNameIsServed) {
  AddOddNames();
  Start();
  ExpectAsAnExport();
  EXPECT_EQ(Get("/assets/ui/icon.png.webp").status, 404);
  EXPECT_EQ(Get("/assets/props/fox.gltf~9.ktx2").status, 404);
  EXPECT_EQ(Get("/assets/").status, 404);
}

TEST_F(Browser, AFilesNameBuildsOnlyItsAssetAndAPathWins) {
  Start();
  EXPECT_EQ(Get("/assets/UI/Spare.png.ktx2").out, Fresh("ui/spare.png"));
  EXPECT_EQ(State()["compiled"].AsInt(), 1);
  Add("ui/spare.png.ktx2", "stored");
  Add("ui/spare.png.ktx2.meta", "type = \"Raw\"\n");
  EXPECT_EQ(Get("/assets/ui/spare.png.ktx2").out, "stored");
}

TEST_F(Browser, TheLastGoodModelKeepsItsImages) {
  Start();
  const Bytes fox = Get("/assets/props/fox.gltf.glb").out;
  const std::vector<std::string> uris = ImageUris(fox);
  ASSERT_THAT(uris, ElementsAre(StartsWith("fox.gltf~")));
  const Bytes fur = Get("/assets/props/" + uris[0]).out;
  EXPECT_THAT(fur, HasSubstr("KTX 20"));
  Add("props/fox.gltf", "{");
  EXPECT_EQ(Get("/assets/props/fox.gltf.glb").out, fox);
  EXPECT_EQ(Get("/assets/props/" + uris[0]).out, fur);
}

TEST_F(Browser, RepliesHaveTrueMediaTypes) {
  Add("hit.wav", Wav(1));
  Add("notes.JSON", "{}");
  Add("movie.dat", "frames");
  Start();
  for (const auto& [name, type] : {std::pair("props/crate.gltf", "model/gltf-binary"),
                                   {"ui/icon.png", "image/ktx2"},
                                   {"hit.wav.opus", "audio/ogg"},
                                   {"notes.JSON", "application/json"},
                                   {"movie.dat", "application/octet-stream"}})
    EXPECT_EQ(Header("Content-Type", std::string("/assets/") + name), type);
  server_.Stop(SIGTERM);
  Configure("[targets.web]\ntexture = \"web\"\n");
  Start("serve --targetplatform web");
  EXPECT_THAT(ImageUris(Get("/assets/props/crate.gltf").out), ElementsAre("../ui/icon.png.webp"));
  EXPECT_EQ(Header("Content-Type", "/assets/ui/icon.png.webp"), "image/webp");
  EXPECT_THAT(Read("../body"), StartsWith("RIFF"));
}

TEST_F(Browser, AnAssetCannotRunAsTheServersPage) {
  for (const std::string name : {"help.html", "logo.svg", "game.js"}) Add(name, "<script/>");
  Start();
  EXPECT_EQ(Header("Content-Type", "/assets/logo.svg"), "image/svg+xml");
  for (const std::string path : {"/assets/help.html", "/assets/logo.svg"})
    EXPECT_THAT(Header("Content-Security-Policy", path), StartsWith("sandbox; default-src 'none'"));
  EXPECT_THAT(Header("Content-Security-Policy", "/"), Not(HasSubstr("sandbox")));
  const std::string script = "-H 'Sec-Fetch-Dest: script' -H 'Sec-Fetch-Site: ";
  EXPECT_EQ(Get("/assets/game.js", script + "same-origin'").status, 403);
  EXPECT_EQ(Get("/assets/game.js", From(kDevServer) + script + "cross-site'").status, 200);
}

TEST_F(Browser, APageOnLoopbackReadsWhatAGameReads) {
  Start();
  const std::string page = From(kDevServer);
  const std::string icon = "/assets/ui/icon.png";
  const std::string digest = Sha256(Get(icon).out).Hex();
  const std::string cached = page + "-H 'If-None-Match: \"" + digest + "\"'";
  for (const std::string& path : std::vector<std::string>{icon, "/blobs/" + digest, "/manifest",
                                                          "/packages.json", "/status"}) {
    EXPECT_EQ(Get(path, page).status, 200) << path;
    EXPECT_EQ(Reader(path, page), kDevServer) << path;
  }
  EXPECT_EQ(Get(icon, cached).status, 304);
  EXPECT_EQ(Reader(icon, cached), kDevServer);
  EXPECT_EQ(Reader("/assets/absent", page), kDevServer);
  EXPECT_EQ(Reader(icon, From("http://[::1]") + "-I"), "http://[::1]");
  EXPECT_THAT(Header("Access-Control-Expose-Headers", icon, page), HasSubstr("ETag"));
  EXPECT_EQ(Header("Vary", icon), "Origin");
  EXPECT_EQ(Header("Cross-Origin-Resource-Policy", icon, "-e http://localhost:5173/game"),
            "cross-origin");
  EXPECT_EQ(Header("Cross-Origin-Resource-Policy", icon, "-e http://studio.test/"), "same-origin");

  for (const std::string path : {"/", "/api/project", "/assertions"})
    EXPECT_EQ(Get(path, page).status, 403) << path;
  for (const std::string path : {"/build", "/api/undo", "/assertions", "/status"}) {
    EXPECT_EQ(Get(path, page + Posting("{}")).status, 403) << path;
    EXPECT_EQ(Reader(path, Preflight(kDevServer, "POST")), "") << path;
  }
  for (const std::string origin : {"null", "http://localhost.studio.test", "ftp://localhost"}) {
    EXPECT_EQ(Get(icon, From(origin)).status, 403) << origin;
    EXPECT_EQ(Reader(icon, From(origin)), "") << origin;
  }
}

TEST_F(Browser, AnAllowedOriginHasTheProtocolAndStillNeedsTheToken) {
  Write("../token", "sesame\n");
  Start(
      "serve --token-file ../token --allow-origin HTTPS://Play.test:443/ "
      "--allow-origin http://other.test,http://kit.test:81");
  const std::string token = "-H 'Authorization: Bearer sesame' ";
  for (const std::string origin : {"https://play.test", "http://kit.test:81"}) {
    EXPECT_EQ(Get("/build", Preflight(origin, "POST")).status, 204);
    EXPECT_THAT(Header("Access-Control-Allow-Headers", "/build", Preflight(origin, "POST")),
                AllOf(HasSubstr("Authorization"), HasSubstr("Content-Type")));
    EXPECT_EQ(Get("/build", From(origin) + token + Posting("{}")).status, 200);
    EXPECT_EQ(Reader("/build", From(origin) + token + Posting("{}")), origin);
    EXPECT_EQ(Get("/status", From(origin)).status, 401);
    EXPECT_EQ(Reader("/status", From(origin)), origin);
    for (const std::string path : {"/api/undo", "/changes"})
      EXPECT_EQ(Get(path, From(origin) + token + Posting("{}")).status, 403);
  }
  for (const std::string origin : {"http://play.test", "http://kit.test"})
    EXPECT_EQ(Get("/status", From(origin) + token).status, 403);
  EXPECT_EQ(Get("/status", Preflight(kDevServer, "GET")).status, 204);
  Get("/?token=sesame", "-c ../cookies");
  EXPECT_EQ(Get("/status", From(kDevServer) + "-b ../cookies").status, 401);

  for (const std::string url : {"'*'", "play.test", "https://play.test/game", "null"}) {
    EXPECT_THAT(Invoke("serve --listen 127.0.0.1:0 --allow-origin " + url).err,
                HasSubstr("is not an origin"));
  }
}

TEST_F(Browser, APlaytestNamesOnlyWhatItHolds) {
  const ReservedPort port;
  AddOddNames();
  Start(fmt::format("playtest host winter --group 127.255.255.255:{}", port.number()));
  ExpectAsAnExport();
  EXPECT_EQ(Header("Content-Type", "/assets/props/fox.gltf"), "model/gltf-binary");
  EXPECT_EQ(Reader("/assets/ui/icon.png.ktx2", From(kDevServer)), kDevServer);
  const Bytes icon = Cat("ui/icon.png");
  Add("ui/icon.png", Png(8));
  Add("ui/later.png", Png(9));
  ASSERT_EQ(Build().status, 0);
  EXPECT_EQ(Get("/assets/ui/icon.png.ktx2").out, icon);
  EXPECT_EQ(Get("/assets/ui/later.png.ktx2").status, 404);
  EXPECT_EQ(Get("/assets/props/mesh.bin").status, 404);
}

}  // namespace
}  // namespace databuild::testing
